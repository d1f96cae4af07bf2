// SPDX-License-Identifier: GPL-2.0
// Turns one flow's completions into goodput, latency and a timeline. Times count from the start of
// the run.
#pragma once

#include "perf/stats/histogram.hpp"
#include "perf/traffic/spec.hpp"

#include <vector>

namespace rxeflow::perf {

struct Measurement {
    Nanos begin{}; // the flow's part of the measuring interval
    Nanos end{};
    std::uint64_t bytes = 0;
    std::uint64_t messages = 0;
    Histogram latency;
    std::vector<std::uint64_t> timeline;
};

class Meter {
public:
    // `spec` must outlive the meter.
    explicit Meter(const Spec &spec);

    // A message completed. Its bytes are spread over the time in which it was the oldest one.
    void completed(std::uint32_t length, Nanos issued, Nanos now);
    // A UC or UD message arrived.
    void arrived(std::uint32_t length, Nanos now);
    // Ends the measuring interval now, if it has not ended yet.
    void cut_off(Nanos now);

    [[nodiscard]] Measurement result() const;

private:
    [[nodiscard]] bool measures(Nanos time) const { return time >= spec_->warmup && time < end_; }
    void spread(std::uint32_t length, Nanos from, Nanos to);

    const Spec *spec_;
    Nanos end_;
    Nanos last_delivery_{};
    double bytes_ = 0;
    std::uint64_t messages_ = 0;
    Histogram latency_;
    std::vector<double> timeline_;
};

// Jain's fairness index: 1 when all are equal, 1/n when one has everything, 0 when all are 0.
double jain_index(std::span<const double> rates);

} // namespace rxeflow::perf
