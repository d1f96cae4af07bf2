// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "perf/clock.hpp"

#include <cstdint>
#include <map>

namespace rxeflow::perf {

// Times in buckets 1/256 of their value wide. Sparse, since there is one for each of thousands of
// flows.
struct Histogram {
    std::map<std::uint64_t, std::uint64_t> buckets; // middle in nanoseconds -> samples
    std::uint64_t samples = 0;
    Nanos sum{};
    Nanos min{};
    Nanos max{};

    void add(Nanos time);
    void merge(const Histogram &other);

    // These are 0 when there are no samples.
    [[nodiscard]] Nanos mean() const;
    // The least time that `per_mille` thousandths of the samples do not exceed.
    [[nodiscard]] Nanos percentile(unsigned per_mille) const;
};

} // namespace rxeflow::perf
