// SPDX-License-Identifier: GPL-2.0
#include "perf/net/descriptor.hpp"

#include "perf/errors.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace rxeflow::perf {
namespace {

const Event &interruption_event()
{
    static const Event event;
    return event;
}

void catch_signal(int number, int flags)
{
    struct sigaction action{};
    action.sa_handler = [](int) { interruption_event().raise(); };
    action.sa_flags = SA_RESTART | flags;
    sigaction(number, &action, nullptr);
}

} // namespace

Descriptor::Descriptor(int fd, const char *what) : fd_(fd)
{
    if (fd < 0) {
        throw_errno(what);
    }
}

Descriptor::~Descriptor()
{
    if (fd_ >= 0) {
        close(fd_);
    }
}

Event::Event() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot create an event") {}

void Event::raise() const
{
    eventfd_write(fd(), 1);
}

void Event::clear() const
{
    eventfd_t ignored = 0;
    eventfd_read(fd(), &ignored);
}

const Event &interruption()
{
    const Event &event = interruption_event(); // made before a handler can ask for it
    catch_signal(SIGINT, static_cast<int>(SA_RESETHAND));
    catch_signal(SIGTERM, 0);
    return event;
}

bool wait_for(std::span<pollfd> fds, Nanos deadline)
{
    for (;;) {
        const Nanos left = std::max(deadline - clock_now(), Nanos{});
        const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
        const timespec timeout{seconds.count(), (left - seconds).count()};
        const int ready =
            ppoll(fds.data(), fds.size(), deadline == never ? nullptr : &timeout, nullptr);
        if (ready >= 0) {
            return ready > 0;
        }
        if (errno != EINTR) {
            throw_errno("cannot wait");
        }
    }
}

bool wait_for(int fd, short events, Nanos deadline)
{
    pollfd watched{fd, events, 0};
    return wait_for({&watched, 1}, deadline);
}

} // namespace rxeflow::perf
