// SPDX-License-Identifier: GPL-2.0
// The two halves of a flow: what to post, and whether what came is right. They know the memory but
// not the device.
#pragma once

#include "perf/errors.hpp"
#include "perf/traffic/layout.hpp"
#include "perf/traffic/pattern.hpp"
#include "perf/traffic/spec.hpp"

#include <deque>
#include <optional>
#include <vector>

namespace rxeflow::perf {

// What the flows of one end share. It outlives them.
struct Workspace {
    Workspace(const Spec &agreed, Side own_side)
        : spec(agreed), side(own_side), local(agreed, own_side), remote(agreed, other(own_side))
    {
    }

    Spec spec;
    Side side;
    Layout local;
    Layout remote;
    std::span<const std::byte> memory; // laid out as `local`, its pool filled
};

// What one half has seen since its QP was connected.
struct Tally {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
    std::uint64_t verified_bytes = 0;
    bool cut_short = false; // more may have been delivered than has completed
    Fault fault;            // the first
};

struct Request {
    Op op = Op::write;
    std::uint32_t length = 0;
    std::uint32_t immediate = 0;
    std::uint64_t local = 0; // offsets into each end's memory
    std::uint64_t remote = 0;
    std::uint64_t atomics_before = 0; // so also the counter's value when this one runs
    Nanos issued{};
};

class Requester {
public:
    Requester(const Workspace &space, std::uint32_t qp, std::uint32_t generation);

    // Plans the next message, which is outstanding from now on.
    const Request &issue(std::uint32_t length, Nanos now);
    // Retires the oldest message and checks what it fetched.
    Request complete();
    void fail(Fault fault);

    [[nodiscard]] std::size_t outstanding() const { return in_flight_.size(); }
    [[nodiscard]] std::uint64_t issued() const { return tally_.messages + outstanding(); }
    [[nodiscard]] bool failed() const { return static_cast<bool>(tally_.fault); }
    [[nodiscard]] Tally tally() const;

private:
    [[nodiscard]] Fault check(const Request &request) const;

    const Workspace *space_;
    std::uint32_t qp_;
    Pattern pattern_;
    std::deque<Request> in_flight_;
    std::uint64_t writes_ = 0;
    std::uint64_t atomics_ = 0;
    Tally tally_;
};

// A receive completion.
struct Arrival {
    Op op = Op::send;
    std::uint32_t length = 0;
    std::uint32_t immediate = 0;
    std::uint64_t payload = 0; // offset of a SEND's data
};

class Responder {
public:
    Responder(const Workspace &space, std::uint32_t qp, std::uint32_t generation);

    // Checks this message, and those before it that gave no completion.
    void arrived(const Arrival &arrival);
    // Whether a requester that has completed `sent` has caused completions not yet seen here.
    [[nodiscard]] bool expects_more(const Tally &sent) const;
    // Checks the last messages, and that both ends agree on the totals.
    void finish(const Tally &sent);
    void fail(Fault fault);

    [[nodiscard]] const Tally &tally() const { return tally_; }

private:
    void arrived_reliably(const Arrival &arrival);
    void arrived_unreliably(const Arrival &arrival);
    void pass_silent_message();
    void check_payload(std::uint64_t at, std::uint32_t message, std::uint32_t length);
    void check_totals(const Tally &sent);

    const Workspace *space_;
    std::uint32_t qp_;
    Pattern pattern_;
    std::uint64_t writes_ = 0;
    std::uint64_t atomics_ = 0;
    std::vector<std::optional<std::uint32_t>> recent_; // UC and UD message numbers
    Tally tally_;
};

} // namespace rxeflow::perf
