// SPDX-License-Identifier: GPL-2.0
// The arithmetic of a ring all-reduce, for one rank.
//
// The vector is cut into one chunk for each rank. In every step a rank sends a chunk to the next
// rank and receives the chunk before it from the previous one. In the first N - 1 steps it adds
// what it receives, which leaves each rank with one finished chunk. In the rest it copies.
#pragma once

#include "perf/errors.hpp"

#include <cstdint>
#include <span>

namespace rxeflow::perf {

class Reduction {
public:
    // Elements are little-endian, as on the wire. The vector must outlive this.
    Reduction(std::span<std::uint32_t> vector, std::uint32_t rank, std::uint32_t ranks)
        : vector_(vector), rank_(rank), ranks_(ranks)
    {
    }

    [[nodiscard]] std::uint32_t steps() const { return 2 * (ranks_ - 1); }

    // Writes this rank's contribution to a round.
    void fill(std::uint64_t round);
    [[nodiscard]] std::span<std::uint32_t> outgoing(std::uint32_t step) const;
    [[nodiscard]] std::span<std::uint32_t> incoming(std::uint32_t step) const;
    // `received` is as long as incoming(step).
    void absorb(std::uint32_t step, std::span<const std::uint32_t> received);
    // Compares the vector with the sum of all ranks' contributions.
    [[nodiscard]] Fault check(std::uint64_t round) const;

private:
    std::span<std::uint32_t> vector_;
    std::uint32_t rank_;
    std::uint32_t ranks_;
};

} // namespace rxeflow::perf
