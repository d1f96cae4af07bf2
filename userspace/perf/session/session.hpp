// SPDX-License-Identifier: GPL-2.0
// A connection between a client and a server: the side channel and the endpoint together.
#pragma once

#include "perf/net/channel.hpp"
#include "perf/session/network.hpp"
#include "perf/verbs/endpoint.hpp"

namespace rxeflow::perf {

// What a client wants of one connection.
struct Plan {
    std::string from; // empty leaves it to the route
    std::string to;
    Spec spec;
};

class Session {
public:
    // The client's end. Both ends are ready for traffic when it returns.
    Session(const Plan &plan, const Network &network);
    // The server's end, which answers `hello`. Its spec must be valid.
    Session(Channel &channel, const Hello &hello, const DeviceChoice &device);

    [[nodiscard]] Channel &channel() { return *channel_; }
    [[nodiscard]] Endpoint &endpoint() { return endpoint_; }
    [[nodiscard]] const Endpoint &endpoint() const { return endpoint_; }
    [[nodiscard]] const std::string &local_name() const { return local_name_; }
    [[nodiscard]] const std::string &remote_name() const { return remote_name_; }

    // Runs the endpoint for one wake-up, and gives the peer's message if one came.
    std::optional<Message> listen(Driver &driver, Nanos deadline = never);
    // The same while the peer has nothing to say. Returns whether `event` is raised.
    bool step(Driver &driver, Nanos deadline = never, const Event *event = nullptr);

    // Waits for the last of what the peer says it sent, then has the responders check the totals.
    void settle(Driver &driver, const std::vector<Tally> &peer_sent);
    // Sends a Done or a Reconnect, and gives the server's answer, checked for shape.
    Result ask(Driver &driver, const Message &question, Nanos extra_time = {});

private:
    std::optional<Channel> owned_channel_; // a server keeps its own, to report failures on
    Channel *channel_;
    std::string local_name_;
    std::string remote_name_;
    Endpoint endpoint_;
};

// Opens all the connections at once. Throws the first failure.
std::vector<std::unique_ptr<Session>> open_sessions(std::span<const Plan> plans,
                                                    const Network &network);

// Calls `job` with 0 to count - 1, each in a thread, and gives what each threw as a `connection`
// fault.
std::vector<Fault> run_in_threads(std::size_t count, const std::function<void(std::size_t)> &job);

// A time for `threads` threads to start at, by which all of them will be waiting.
Nanos common_start(std::size_t threads);

} // namespace rxeflow::perf
