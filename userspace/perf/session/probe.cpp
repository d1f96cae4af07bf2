// SPDX-License-Identifier: GPL-2.0
#include "perf/session/probe.hpp"

#include "perf/session/session.hpp"

#include <algorithm>

namespace rxeflow::perf {
namespace {

// An answer may overtake the acknowledgement of its probe.
constexpr std::uint32_t probe_depth = 4;

// Unlike a Stream, it never makes up for lost time, so a long path shows only its own delay.
class Prober final : public Driver {
public:
    Prober(Endpoint &endpoint, Histogram &round_trips)
        : endpoint_(&endpoint), round_trips_(&round_trips), due_(clock_now()),
          end_(due_ + endpoint.spec().duration)
    {
    }

    [[nodiscard]] bool finished() const
    {
        return endpoint_->requester(0).failed() || (due_ >= end_ && endpoint_->idle());
    }

    void arrived(std::uint32_t /*qp*/, std::uint32_t /*length*/, Nanos now) override
    {
        if (std::exchange(unanswered_, false)) {
            round_trips_->add(now - sent_);
        }
    }

    [[nodiscard]] Nanos next_tick() const override
    {
        return unanswered_ || due_ >= end_ || !endpoint_->can_post(0) ? never : due_;
    }

    void tick(Nanos /*now*/) override
    {
        sent_ = clock_now();
        due_ = std::max(due_ + endpoint_->spec().interval, sent_);
        unanswered_ = true;
        endpoint_->post(0, endpoint_->spec().size, sent_);
    }

private:
    Endpoint *endpoint_;
    Histogram *round_trips_;
    Nanos due_;
    Nanos end_;
    Nanos sent_{};
    bool unanswered_ = false;
};

Spec probe_spec(const Probing &probing, const Network &network)
{
    Spec spec{.op = Op::send,
              .size = probing.size,
              .depth = probe_depth,
              .rx_depth = probe_depth,
              .verify = true,
              .ping_pong = true,
              .duration = probing.duration,
              .interval = probing.interval,
              .qp = {.psn = random_psn(), .tclass = probing.tclass}};
    complete_spec(spec, network);
    return spec;
}

Fault first_fault(const std::vector<Tally> &sent, const std::vector<Tally> &received)
{
    return sent.front().fault ? sent.front().fault : received.front().fault;
}

Fault exchange_probes(Session &session, Histogram &round_trips)
{
    const Endpoint &endpoint = session.endpoint();
    Prober prober(session.endpoint(), round_trips);
    while (!prober.finished()) {
        session.step(prober);
    }
    if (Fault fault = first_fault(endpoint.sent(), endpoint.received())) {
        session.channel().send_failure(fault.detail);
        return fault;
    }
    const Result server = session.ask(prober, Done{endpoint.sent()});
    return first_fault(server.sent, server.received);
}

const char *connection_error_name(int error)
{
    switch (error) {
    case ECONNREFUSED:
        return "refused";
    case ETIMEDOUT:
    case EHOSTUNREACH:
    case ENETUNREACH:
        return "unreachable";
    default:
        return "connection";
    }
}

} // namespace

Finding probe(const Address &from, const Address &to, const Probing &probing, Network network)
{
    Finding finding;
    network.timeout = probing.timeout;
    try {
        Session session({from.text(), to.text(), probe_spec(probing, network)}, network);
        finding.fault = exchange_probes(session, finding.round_trips);
    } catch (const std::system_error &error) {
        finding.fault = {connection_error_name(error.code().value()), error.what()};
    } catch (const std::exception &error) {
        finding.fault = {"connection", error.what()};
    }
    return finding;
}

Nanos probe_time_limit(const Probing &probing)
{
    // A timeout each for the connection, the Accept and the Result, and two for the last probes.
    return probing.duration + 5 * probing.timeout + std::chrono::seconds(1);
}

} // namespace rxeflow::perf
