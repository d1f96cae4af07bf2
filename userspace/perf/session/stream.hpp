// SPDX-License-Identifier: GPL-2.0
// The drivers of `client` and of the server: flows that post as fast as they complete or at an
// interval, and the answering half of a ping-pong.
#pragma once

#include "perf/stats/meter.hpp"
#include "perf/verbs/endpoint.hpp"

#include <atomic>

namespace rxeflow::perf {

class Stream final : public Driver {
public:
    // `unmeasured` is shared by streams that compete. It counts their flows that have yet to
    // complete a message after the measuring interval; until then, all keep the load on.
    Stream(Endpoint &endpoint, std::atomic<std::uint32_t> &unmeasured);

    // `origin` is time 0 of the spec's schedule.
    void begin(Nanos origin);
    // Ends the measuring interval and the posting now.
    void interrupt(Nanos now);
    // Gives up on all flows, so that other streams do not wait for them.
    void abandon();

    [[nodiscard]] bool finished() const { return active_flows_ == 0; }
    [[nodiscard]] std::vector<Measurement> measurements() const;

    void completed(std::uint32_t qp, const Request &request, Nanos now) override;
    void arrived(std::uint32_t qp, std::uint32_t length, Nanos now) override;
    void failed(std::uint32_t qp) override;
    void peer_started(Nanos now) override;
    [[nodiscard]] Nanos next_tick() const override { return next_tick_; }
    void tick(Nanos now) override;

private:
    struct Flow {
        Meter meter;
        std::uint64_t counted = 0; // messages posted after the warm-up
        Nanos last_issued{};
        bool active = false;
        bool unmeasured = false;
    };

    [[nodiscard]] const Spec &spec() const { return endpoint_->spec(); }
    [[nodiscard]] bool wants_more(const Flow &flow, Nanos elapsed) const;
    [[nodiscard]] bool has_room(std::uint32_t qp) const;
    [[nodiscard]] Nanos due(std::uint32_t qp) const;
    void pump(std::uint32_t qp, Nanos elapsed, bool was_blocked);
    void mark_measured(Flow &flow);
    void retire(Flow &flow);

    Endpoint *endpoint_;
    std::atomic<std::uint32_t> *unmeasured_;
    std::vector<Flow> flows_;
    std::uint32_t active_flows_ = 0;
    Nanos origin_ = never;
    Nanos next_tick_ = never;
    Nanos last_post_;    // from the origin: when posting ends...
    Nanos overtime_end_; // ...and how long it may go on for the sake of unmeasured flows
};

class Echo final : public Driver {
public:
    explicit Echo(Endpoint &endpoint) : endpoint_(&endpoint) {}

    void completed(std::uint32_t qp, const Request &request, Nanos now) override;
    void arrived(std::uint32_t qp, std::uint32_t length, Nanos now) override;

private:
    void answer(std::uint32_t qp, Nanos now);

    Endpoint *endpoint_;
};

} // namespace rxeflow::perf
