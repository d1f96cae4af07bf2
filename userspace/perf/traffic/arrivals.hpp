// SPDX-License-Identifier: GPL-2.0
// The schedule of an open-loop workload.
#pragma once

#include "perf/clock.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace rxeflow::perf {

// Transfer sizes, as a cumulative distribution that is linear between its points.
class SizeDistribution {
public:
    // "web-search" or "fixed:SIZE". Throws UsageError.
    explicit SizeDistribution(std::string_view name);

    [[nodiscard]] double mean() const;
    // The size that a share `below` of transfers do not exceed, for 0 <= below < 1.
    [[nodiscard]] double quantile(double below) const;

private:
    struct Point {
        double bytes;
        double below;
    };

    std::vector<Point> points_;
};

enum class SizeClass : std::uint8_t { short_one, medium_one, long_one };

struct Transfer {
    Nanos arrival; // from the start of the run
    std::uint64_t bytes;
    SizeClass size_class;
};

struct Demand {
    SizeDistribution sizes{"web-search"};
    double scale = 1;
    double bits_per_second = 0;
    Nanos duration{};
    std::uint32_t seed = 1;
};

// Poisson arrivals, each given to one of the senders at random. Throws UsageError if there would be
// too many.
std::vector<std::vector<Transfer>> draw_transfers(const Demand &demand, std::size_t senders);

} // namespace rxeflow::perf
