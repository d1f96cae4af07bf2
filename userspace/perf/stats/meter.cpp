// SPDX-License-Identifier: GPL-2.0
#include "perf/stats/meter.hpp"

#include <algorithm>
#include <cmath>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

// The share of [from, to) that lies in [begin, end).
double share(Nanos from, Nanos to, Nanos begin, Nanos end)
{
    const Nanos overlap = std::min(to, end) - std::max(from, begin);
    return overlap <= 0ns ? 0 : to_seconds(overlap) / to_seconds(to - from);
}

// How many bins cover the time up to `end`.
std::size_t bins_until(const Spec &spec, Nanos end)
{
    const auto bins = static_cast<std::uint64_t>((end + spec.timeline - 1ns) / spec.timeline);
    return std::min(bins, max_timeline_bins / spec.qps);
}

} // namespace

Meter::Meter(const Spec &spec)
    : spec_(&spec), end_(spec.count == 0 ? spec.warmup + spec.duration : never)
{
}

void Meter::completed(std::uint32_t length, Nanos issued, Nanos now)
{
    spread(length, std::max(issued, last_delivery_), now);
    // Choosing by completion would leave out the slowest of the last messages.
    if (measures(issued)) {
        messages_++;
        latency_.add(now - issued);
    }
}

void Meter::arrived(std::uint32_t length, Nanos now)
{
    spread(length, now, now);
    messages_ += measures(now) ? 1 : 0;
}

void Meter::spread(std::uint32_t length, Nanos from, Nanos to)
{
    last_delivery_ = to;
    to = std::max(to, from + 1ns);
    bytes_ += length * share(from, to, spec_->warmup, end_);

    const Nanos width = spec_->timeline;
    if (width == 0ns) {
        return;
    }
    const std::size_t bins = bins_until(*spec_, std::min(to, end_));
    timeline_.resize(std::max(timeline_.size(), bins));
    for (Nanos::rep bin = from / width; bin < static_cast<Nanos::rep>(bins); bin++) {
        timeline_[bin] += length * share(from, to, bin * width, std::min((bin + 1) * width, end_));
    }
}

void Meter::cut_off(Nanos now)
{
    end_ = std::min(end_, now);
}

Measurement Meter::result() const
{
    Measurement result;
    result.begin = std::max(spec_->warmup, spec_->start);
    const bool ends_by_itself = spec_->count != 0 || (spec_->stop != 0ns && spec_->stop < end_);
    result.end = std::max(result.begin, ends_by_itself ? std::min(last_delivery_, end_) : end_);
    result.bytes = static_cast<std::uint64_t>(std::llround(bytes_));
    result.messages = messages_;
    result.latency = latency_;

    for (const double bytes : timeline_) {
        result.timeline.push_back(static_cast<std::uint64_t>(std::llround(bytes)));
    }
    if (spec_->timeline != 0ns && end_ != never) {
        result.timeline.resize(bins_until(*spec_, end_));
    }
    return result;
}

double jain_index(std::span<const double> rates)
{
    double sum = 0;
    double squares = 0;
    for (const double rate : rates) {
        sum += rate;
        squares += rate * rate;
    }
    return squares == 0 ? 0 : sum * sum / (static_cast<double>(rates.size()) * squares);
}

} // namespace rxeflow::perf
