// SPDX-License-Identifier: GPL-2.0
#include "perf/stats/histogram.hpp"

#include <algorithm>
#include <bit>

namespace rxeflow::perf {
namespace {

constexpr unsigned significant_bits = 9;

std::uint64_t bucket_middle(std::uint64_t value)
{
    const std::uint64_t width = std::bit_floor(value) >> (significant_bits - 1);
    return width <= 1 ? value : (value & ~(width - 1)) + (width / 2);
}

} // namespace

void Histogram::add(Nanos time)
{
    min = samples == 0 ? time : std::min(min, time);
    max = std::max(max, time);
    sum += time;
    samples++;
    buckets[bucket_middle(static_cast<std::uint64_t>(time.count()))]++;
}

void Histogram::merge(const Histogram &other)
{
    if (other.samples == 0) {
        return;
    }
    min = samples == 0 ? other.min : std::min(min, other.min);
    max = std::max(max, other.max);
    sum += std::min(other.sum, Nanos::max() - sum); // a peer's may be anything
    samples += other.samples;
    for (const auto &[middle, count] : other.buckets) {
        buckets[middle] += count;
    }
}

Nanos Histogram::mean() const
{
    return samples == 0 ? Nanos{} : Nanos(static_cast<std::uint64_t>(sum.count()) / samples);
}

Nanos Histogram::percentile(unsigned per_mille) const
{
    const std::uint64_t rank = ((samples * per_mille) + 999) / 1000;
    std::uint64_t seen = 0;
    for (const auto &[middle, count] : buckets) {
        seen += count;
        if (seen >= rank) {
            return std::min(std::max(Nanos(middle), min), max);
        }
    }
    return max;
}

} // namespace rxeflow::perf
