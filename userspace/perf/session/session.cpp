// SPDX-License-Identifier: GPL-2.0
#include "perf/session/session.hpp"

#include "common/units.hpp"

#include <thread>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

// How long a silence must be before a missing message counts as lost.
constexpr Nanos straggler_wait = 500ms;
constexpr Nanos thread_start_allowance = 200us;

Channel connect_channel(const Plan &plan, const Network &network)
{
    std::optional<Address> from;
    if (!plan.from.empty()) {
        from = Address::resolve(plan.from, 0);
    }
    const Address to = Address::resolve(plan.to, network.port, from ? from->family() : AF_UNSPEC);
    return Channel::connect(from, to, network.peer_timeout());
}

void require_count(std::size_t found, bool present, const Spec &spec)
{
    if (found != (present ? spec.qps : 0)) {
        throw std::runtime_error("the peer reported on the wrong number of QPs");
    }
}

// The server's flows may run on unseen after ours. This is the longest that they can take without
// being called stalled.
Nanos time_for_reverse_flows(const Spec &spec)
{
    if (!spec.bidirectional) {
        return 0ns;
    }
    const auto most = static_cast<std::uint64_t>(max_time / spec.stall_timeout);
    const std::uint64_t messages = std::min(std::max<std::uint64_t>(spec.count, spec.depth), most);
    return spec.stall_timeout * static_cast<Nanos::rep>(messages);
}

} // namespace

Session::Session(const Plan &plan, const Network &network)
    : owned_channel_(connect_channel(plan, network)), channel_(&*owned_channel_),
      local_name_(Address::local_end(channel_->fd()).text()),
      remote_name_(Address::remote_end(channel_->fd()).text()),
      endpoint_(plan.spec, Side::client, Address::local_end(channel_->fd()), network.device)
{
    channel_->send(Hello{plan.spec, endpoint_.contact()});
    endpoint_.connect(expect<Accept>(channel_->receive()).contact);
}

Session::Session(Channel &channel, const Hello &hello, const DeviceChoice &device)
    : channel_(&channel), local_name_(Address::local_end(channel.fd()).text()),
      remote_name_(Address::remote_end(channel.fd()).text()),
      endpoint_(hello.spec, Side::server, Address::local_end(channel.fd()), device)
{
    endpoint_.connect(hello.contact);
    channel.send(Accept{endpoint_.contact()});
}

std::optional<Message> Session::listen(Driver &driver, Nanos deadline)
{
    std::array<pollfd, 2> fds{{{}, {channel_->fd(), POLLIN, 0}}};
    endpoint_.step(driver, fds, deadline);
    return fds[1].revents != 0 ? channel_->try_receive() : std::nullopt;
}

bool Session::step(Driver &driver, Nanos deadline, const Event *event)
{
    std::array<pollfd, 3> fds{
        {{}, {channel_->fd(), POLLIN, 0}, {event != nullptr ? event->fd() : -1, POLLIN, 0}}};
    endpoint_.step(driver, fds, deadline);
    if (fds[1].revents != 0 && channel_->try_receive()) {
        throw std::runtime_error("the peer spoke out of turn");
    }
    return fds[2].revents != 0;
}

void Session::settle(Driver &driver, const std::vector<Tally> &peer_sent)
{
    require_count(peer_sent.size(), endpoint_.spec().receives(endpoint_.side()), endpoint_.spec());
    const Nanos began = clock_now();
    while (endpoint_.expects_more(peer_sent)) {
        const Nanos deadline = std::max(began, endpoint_.last_completion()) + straggler_wait;
        if (clock_now() >= deadline) {
            break;
        }
        step(driver, deadline);
    }
    endpoint_.finish(peer_sent);
}

Result Session::ask(Driver &driver, const Message &question, Nanos extra_time)
{
    const Spec &spec = endpoint_.spec();
    channel_->send(question);

    const Nanos deadline = clock_now() + channel_->timeout() + straggler_wait + extra_time +
                           time_for_reverse_flows(spec);
    while (clock_now() < deadline) {
        if (auto answer = listen(driver, deadline)) {
            auto result = expect<Result>(std::move(*answer));
            require_count(result.sent.size(), spec.sends(Side::server), spec);
            require_count(result.received.size(), true, spec);
            require_count(result.measured.size(), spec.server_keeps_time(), spec);
            return result;
        }
    }
    throw std::runtime_error("the peer did not answer within " + format_time(channel_->timeout()));
}

std::vector<std::unique_ptr<Session>> open_sessions(std::span<const Plan> plans,
                                                    const Network &network)
{
    std::vector<std::unique_ptr<Session>> sessions(plans.size());
    const auto open = [&](std::size_t index) {
        sessions[index] = std::make_unique<Session>(plans[index], network);
    };
    for (const Fault &fault : run_in_threads(plans.size(), open)) {
        if (fault) {
            throw std::runtime_error(fault.detail);
        }
    }
    return sessions;
}

std::vector<Fault> run_in_threads(std::size_t count, const std::function<void(std::size_t)> &job)
{
    std::vector<Fault> faults(count);
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (std::size_t index = 0; index < count; index++) {
        threads.emplace_back([&job, &faults, index] {
            try {
                job(index);
            } catch (const std::exception &error) {
                faults[index] = {"connection", error.what()};
            }
        });
    }
    threads.clear();
    return faults;
}

Nanos common_start(std::size_t threads)
{
    return clock_now() + thread_start_allowance * static_cast<Nanos::rep>(threads + 1);
}

} // namespace rxeflow::perf
