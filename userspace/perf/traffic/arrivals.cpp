// SPDX-License-Identifier: GPL-2.0
#include "perf/traffic/arrivals.hpp"

#include "common/units.hpp"
#include "perf/errors.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace rxeflow::perf {
namespace {

constexpr double max_short_bytes = 100e3;
constexpr double min_long_bytes = 1e6;
constexpr double max_transfers = 10e6;
constexpr std::uint64_t max_fixed_bytes = 1ULL << 40;

SizeClass classify(double bytes)
{
    if (bytes <= max_short_bytes) {
        return SizeClass::short_one;
    }
    return bytes < min_long_bytes ? SizeClass::medium_one : SizeClass::long_one;
}

} // namespace

SizeDistribution::SizeDistribution(std::string_view name)
{
    if (name == "web-search") {
        // From WebSearch_distribution.txt, published with the simulator for "HPCC: High Precision
        // Congestion Control" (SIGCOMM 2019).
        points_ = {{0, 0},       {10e3, 0.15}, {20e3, 0.20},  {30e3, 0.30},
                   {50e3, 0.40}, {80e3, 0.53}, {200e3, 0.60}, {1e6, 0.70},
                   {2e6, 0.80},  {5e6, 0.90},  {10e6, 0.97},  {30e6, 1}};
        return;
    }
    constexpr std::string_view fixed = "fixed:";
    const std::uint64_t bytes =
        name.starts_with(fixed) ? parse_size(name.substr(fixed.size())).value_or(0) : 0;
    if (bytes == 0 || bytes > max_fixed_bytes) {
        throw UsageError("expected web-search, or fixed:SIZE with a size from 1 to 1024g");
    }
    points_ = {{static_cast<double>(bytes), 0}, {static_cast<double>(bytes), 1}};
}

double SizeDistribution::mean() const
{
    double mean = 0;
    for (std::size_t index = 1; index < points_.size(); index++) {
        const Point &low = points_[index - 1];
        const Point &high = points_[index];
        mean += (high.below - low.below) * (low.bytes + high.bytes) / 2;
    }
    return mean;
}

double SizeDistribution::quantile(double below) const
{
    const auto high = std::ranges::upper_bound(points_, below, {}, &Point::below);
    const auto low = std::prev(high);
    return std::lerp(low->bytes, high->bytes, (below - low->below) / (high->below - low->below));
}

std::vector<std::vector<Transfer>> draw_transfers(const Demand &demand, std::size_t senders)
{
    const double mean_gap = 8 * demand.sizes.mean() * demand.scale / demand.bits_per_second;
    const double duration = to_seconds(demand.duration);
    if (duration / mean_gap > max_transfers) {
        throw UsageError("that would be more than 10 million transfers");
    }

    // The standard fixes the engine's output but not its distributions', and a seed has to mean the
    // same with every library.
    std::mt19937_64 engine(demand.seed);
    const auto uniform = [&] { return std::ldexp(static_cast<double>(engine() >> 11), -53); };

    std::vector<std::vector<Transfer>> transfers(senders);
    double time = 0;
    for (;;) {
        time -= mean_gap * std::log(1 - uniform());
        if (time >= duration) {
            return transfers;
        }
        const double bytes = demand.sizes.quantile(uniform());
        const auto scaled = static_cast<std::uint64_t>(std::max(bytes * demand.scale, 1.0));
        transfers[engine() % senders].push_back(
            {Nanos(std::llround(time * 1e9)), scaled, classify(bytes)});
    }
}

} // namespace rxeflow::perf
