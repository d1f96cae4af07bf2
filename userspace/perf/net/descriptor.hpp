// SPDX-License-Identifier: GPL-2.0
// File descriptors, and sleeping on them.
#pragma once

#include "perf/clock.hpp"

#include <poll.h>

#include <span>
#include <utility>

namespace rxeflow::perf {

class Descriptor {
public:
    // Takes the result of a system call, and throws `what` with errno if that failed.
    Descriptor(int fd, const char *what);
    Descriptor(Descriptor &&other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor &operator=(Descriptor &&) = delete;
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }

private:
    int fd_;
};

// A flag that threads can sleep on. It stays readable from raise() until clear().
class Event {
public:
    Event();

    void raise() const; // safe in a signal handler
    void clear() const;
    [[nodiscard]] int fd() const { return fd_.get(); }

private:
    Descriptor fd_;
};

// From the first call on, SIGINT and SIGTERM raise this event. A second SIGINT kills.
const Event &interruption();

// These return false if the deadline came first. Negative descriptors are ignored.
bool wait_for(std::span<pollfd> fds, Nanos deadline);
bool wait_for(int fd, short events, Nanos deadline);

} // namespace rxeflow::perf
