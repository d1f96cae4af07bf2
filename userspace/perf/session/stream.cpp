// SPDX-License-Identifier: GPL-2.0
#include "perf/session/stream.hpp"

#include <algorithm>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

constexpr Nanos max_overtime = 1s;

Nanos end_of_posting(const Spec &spec)
{
    const Nanos end = spec.count == 0 ? spec.warmup + spec.duration : never;
    return spec.stop == 0ns ? end : std::min(end, spec.stop);
}

// Only flows that fill the path right up to the end of the interval work overtime.
bool saturates_to_the_end(const Spec &spec)
{
    return spec.reliable() && spec.interval == 0ns && !spec.ping_pong && spec.count == 0 &&
           end_of_posting(spec) == spec.warmup + spec.duration;
}

} // namespace

Stream::Stream(Endpoint &endpoint, std::atomic<std::uint32_t> &unmeasured)
    : endpoint_(&endpoint), unmeasured_(&unmeasured), last_post_(end_of_posting(endpoint.spec())),
      overtime_end_(saturates_to_the_end(endpoint.spec()) ? last_post_ + max_overtime : 0ns)
{
    const bool sends = spec().sends(endpoint.side());
    const bool waited_for = sends && saturates_to_the_end(spec());
    flows_.assign(spec().qps, {.meter = Meter(spec()), .active = sends, .unmeasured = waited_for});
    active_flows_ = sends ? spec().qps : 0;
    unmeasured += waited_for ? spec().qps : 0;
}

void Stream::begin(Nanos origin)
{
    origin_ = origin;
    next_tick_ = finished() ? never : origin + spec().start;
}

void Stream::peer_started(Nanos now)
{
    if (origin_ == never) {
        begin(now);
    }
}

void Stream::interrupt(Nanos now)
{
    peer_started(now);
    const Nanos elapsed = std::max(now - origin_, 0ns);
    last_post_ = std::min(last_post_, elapsed);
    overtime_end_ = 0ns;
    for (std::uint32_t qp = 0; qp < spec().qps; qp++) {
        flows_[qp].meter.cut_off(elapsed);
        pump(qp, elapsed, false);
    }
    next_tick_ = never;
}

void Stream::abandon()
{
    for (Flow &flow : flows_) {
        retire(flow);
    }
}

void Stream::tick(Nanos now)
{
    const Nanos elapsed = now - origin_;
    for (std::uint32_t qp = 0; qp < spec().qps; qp++) {
        pump(qp, elapsed, false);
    }

    // Without an interval, completions keep the flows going from here.
    next_tick_ = never;
    if (spec().interval != 0ns && elapsed < last_post_) {
        const Nanos into_interval = (elapsed - spec().start) % spec().interval;
        next_tick_ = origin_ + std::min(elapsed - into_interval + spec().interval, last_post_);
    }
}

void Stream::completed(std::uint32_t qp, const Request &request, Nanos now)
{
    const Nanos elapsed = now - origin_;
    Flow &flow = flows_[qp];
    if (spec().reliable() && !spec().ping_pong) {
        flow.meter.completed(request.length, request.issued - origin_, elapsed);
    }
    if (elapsed >= last_post_) {
        mark_measured(flow);
    }
    pump(qp, elapsed, endpoint_->requester(qp).outstanding() + 1 == spec().depth);
}

void Stream::arrived(std::uint32_t qp, std::uint32_t length, Nanos now)
{
    if (spec().ping_pong) {
        flows_[qp].meter.completed(length, flows_[qp].last_issued, now - origin_);
        pump(qp, now - origin_, true);
    } else if (!spec().reliable()) {
        peer_started(now); // the data may have overtaken the announcement
        flows_[qp].meter.arrived(length, now - origin_);
    }
}

void Stream::failed(std::uint32_t qp)
{
    retire(flows_[qp]);
}

bool Stream::wants_more(const Flow &flow, Nanos elapsed) const
{
    if (spec().count != 0 && flow.counted >= spec().count) {
        return false;
    }
    return elapsed < last_post_ || (elapsed < overtime_end_ && *unmeasured_ != 0);
}

bool Stream::has_room(std::uint32_t qp) const
{
    const bool answered =
        endpoint_->responder(qp).tally().messages >= endpoint_->requester(qp).issued();
    return endpoint_->can_post(qp) && (answered || !spec().ping_pong);
}

Nanos Stream::due(std::uint32_t qp) const
{
    const auto issued = static_cast<Nanos::rep>(endpoint_->requester(qp).issued());
    return spec().start + spec().interval * issued;
}

// Posts all that is due. A paced message that had to wait for room is timed from when it was due,
// or a slow path would hide its own delay by holding back the samples.
void Stream::pump(std::uint32_t qp, Nanos elapsed, bool was_blocked)
{
    Flow &flow = flows_[qp];
    if (!flow.active) {
        return;
    }
    while (wants_more(flow, elapsed) && has_room(qp) && due(qp) <= elapsed) {
        const bool late = was_blocked && spec().interval != 0ns;
        flow.last_issued = late ? due(qp) : clock_now() - origin_;
        flow.counted += flow.last_issued >= spec().warmup ? 1 : 0;
        endpoint_->post(qp, spec().size, origin_ + flow.last_issued);
    }
    if (!wants_more(flow, elapsed) && !endpoint_->busy(qp)) {
        retire(flow);
    }
}

void Stream::mark_measured(Flow &flow)
{
    if (std::exchange(flow.unmeasured, false)) {
        (*unmeasured_)--;
    }
}

void Stream::retire(Flow &flow)
{
    mark_measured(flow);
    if (std::exchange(flow.active, false)) {
        active_flows_--;
    }
}

std::vector<Measurement> Stream::measurements() const
{
    std::vector<Measurement> results;
    results.reserve(flows_.size());
    for (const Flow &flow : flows_) {
        results.push_back(flow.meter.result());
    }
    return results;
}

void Echo::completed(std::uint32_t qp, const Request & /*request*/, Nanos now)
{
    answer(qp, now);
}

void Echo::arrived(std::uint32_t qp, std::uint32_t /*length*/, Nanos now)
{
    answer(qp, now);
}

void Echo::answer(std::uint32_t qp, Nanos now)
{
    while (endpoint_->requester(qp).issued() < endpoint_->responder(qp).tally().messages &&
           endpoint_->can_post(qp)) {
        endpoint_->post(qp, endpoint_->spec().size, now);
    }
}

} // namespace rxeflow::perf
