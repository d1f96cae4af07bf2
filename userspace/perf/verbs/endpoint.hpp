// SPDX-License-Identifier: GPL-2.0
// One end of a connection: its memory, its QPs and the flows on them. It keeps receives posted,
// checks what completes and notices stalls. When to send is left to a Driver.
#pragma once

#include "perf/verbs/queue_pair.hpp"

#include <deque>
#include <unordered_map>

namespace rxeflow::perf {

// The hooks may post. The base class only receives.
class Driver {
public:
    Driver() = default;
    Driver(const Driver &) = delete;
    Driver &operator=(const Driver &) = delete;
    Driver(Driver &&) = delete;
    Driver &operator=(Driver &&) = delete;
    virtual ~Driver() = default;

    virtual void completed(std::uint32_t /*qp*/, const Request & /*request*/, Nanos /*now*/) {}
    virtual void arrived(std::uint32_t /*qp*/, std::uint32_t /*length*/, Nanos /*now*/) {}
    // The QP is in error, and nothing more will be heard of it.
    virtual void failed(std::uint32_t /*qp*/) {}
    // The client has begun its run.
    virtual void peer_started(Nanos /*now*/) {}

    // tick() is called once this time has come.
    [[nodiscard]] virtual Nanos next_tick() const { return never; }
    virtual void tick(Nanos /*now*/) {}
};

// Used by one thread at a time.
class Endpoint {
public:
    Endpoint(const Spec &spec, Side side, const Address &local, const DeviceChoice &choice);
    Endpoint(const Endpoint &) = delete;
    Endpoint &operator=(const Endpoint &) = delete;
    Endpoint(Endpoint &&) = delete;
    Endpoint &operator=(Endpoint &&) = delete;
    ~Endpoint() = default;

    [[nodiscard]] const Spec &spec() const { return space_.spec; }
    [[nodiscard]] Side side() const { return space_.side; }
    [[nodiscard]] Contact contact() const;
    [[nodiscard]] const Contact &peer() const { return peer_; }

    void connect(const Contact &peer);
    // Resets the QPs and discards their completions. The flows stay, to be asked for their tallies.
    void disconnect(bool via_error);
    // Connects the same QPs again, with new flows.
    void reconnect();
    // Tells the server that the run begins, if it needs to know. TCP could be held up for long.
    void announce_start();

    [[nodiscard]] bool can_post(std::uint32_t qp) const;
    // The message's latency counts from `issued`.
    void post(std::uint32_t qp, std::uint32_t length, Nanos issued);
    // Whether the QP works and waits for a completion or, in ping-pong, for an answer.
    [[nodiscard]] bool busy(std::uint32_t qp) const;
    [[nodiscard]] bool idle() const;

    // Sleeps as Completions::wait() does, then handles whatever is due.
    void step(Driver &driver, std::span<pollfd> fds, Nanos deadline);
    [[nodiscard]] Nanos last_completion() const { return last_completion_; }

    [[nodiscard]] const Requester &requester(std::uint32_t qp) const
    {
        return lanes_[qp].requester;
    }
    [[nodiscard]] const Responder &responder(std::uint32_t qp) const
    {
        return lanes_[qp].responder;
    }
    [[nodiscard]] std::vector<Tally> sent() const;
    [[nodiscard]] std::vector<Tally> received() const;
    // These take the peer's sent(), and do as Responder does for each flow.
    [[nodiscard]] bool expects_more(std::span<const Tally> peer_sent) const;
    void finish(std::span<const Tally> peer_sent);

private:
    // The two halves of flows that meet in one QP.
    struct Lane {
        Requester requester;
        Responder responder;
        Nanos last_progress{};
        bool dead = false;
    };

    struct DelayedReceive {
        Nanos due;
        std::uint32_t buffer;
    };

    void create_qps();
    void post_receive(std::uint32_t buffer);
    void handle(Driver &driver, const ibv_wc &completion, Nanos now);
    void handle_send(Driver &driver, std::uint32_t qp, Nanos now);
    void handle_receive(Driver &driver, std::uint32_t qp, const ibv_wc &completion, Nanos now);
    void kill(Driver &driver, std::uint32_t qp, const Fault &fault);
    void check_stalls(Driver &driver, Nanos now);

    Workspace space_;
    Device device_;
    Region region_;
    Completions completions_;
    Owned<ibv_srq> srq_;
    std::vector<QueuePair> qps_; // one for each lane, then the one for announce_start(), if needed
    std::unordered_map<std::uint32_t, std::uint32_t> index_of_qpn_;
    std::vector<Lane> lanes_;
    std::deque<DelayedReceive> delayed_;
    Contact peer_;
    std::uint32_t generation_ = 0;
    Nanos next_stall_check_ = never;
    Nanos last_completion_{};
};

} // namespace rxeflow::perf
