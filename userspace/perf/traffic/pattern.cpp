// SPDX-License-Identifier: GPL-2.0
#include "perf/traffic/pattern.hpp"

#include <endian.h>

#include <cstring>

namespace rxeflow::perf {
namespace {

constexpr std::uint64_t splitmix_step = 0x9e3779b97f4a7c15;

// The period divided by the golden ratio, which keeps nearby messages far apart in the pool.
constexpr std::uint64_t stride = 162011;

std::uint32_t key_of(const FlowId &flow)
{
    const std::uint64_t number = (flow.qp * 2) + (flow.requester == Side::server ? 1 : 0);
    const std::uint64_t generation = std::uint64_t{flow.generation} + 1;
    return static_cast<std::uint32_t>(scramble((generation << 32) | number));
}

} // namespace

void fill_pool(std::span<std::byte> pool, std::uint64_t seed)
{
    for (std::size_t at = 0; at + sizeof(seed) <= pool.size(); at += sizeof(seed)) {
        seed += splitmix_step;
        const std::uint64_t word = htole64(scramble(seed));
        std::memcpy(&pool[at], &word, sizeof(word));
    }
}

Pattern::Pattern(const FlowId &flow) : key_(key_of(flow)) {}

std::size_t Pattern::offset(std::uint32_t message) const
{
    return (key_ + (message * stride)) % pattern_period;
}

} // namespace rxeflow::perf
