// SPDX-License-Identifier: GPL-2.0
#include "perf/traffic/layout.hpp"

#include "perf/traffic/pattern.hpp"

#include <algorithm>

namespace rxeflow::perf {
namespace {

constexpr std::uint32_t routing_header_size = 40;

// Whole cache lines, which also aligns atomics.
constexpr std::uint64_t padded(std::uint64_t bytes)
{
    constexpr std::uint64_t line = 64;
    return (std::max<std::uint64_t>(bytes, 1) + line - 1) / line * line;
}

// A WRITE must not land in a slot that is yet to be checked. A receive is posted again only after
// the check, and each stands for at most one WRITE, so RNR holds the sender to as many unchecked
// WRITEs as there are receives. One more may land, since it needs its receive only at its end.
std::uint32_t write_slots(const Spec &spec)
{
    const std::uint32_t receives = spec.srq ? spec.receives_in_all() : spec.receives_per_qp();
    return spec.at_most_count(receives + 1);
}

} // namespace

Layout::Layout(const Spec &spec, Side side)
    : receive_header_(spec.transport == Transport::ud ? routing_header_size : 0),
      pool_size_(padded(spec.size + (spec.verify ? pattern_period : receive_header_))),
      total_(pool_size_)
{
    if (spec.receives(side) && spec.uses(is_atomic)) {
        counters_ = reserve(spec.qps, 1, atomic_size);
    }
    if (!spec.verify) {
        return;
    }
    if (spec.receives(side) && spec.uses(is_write)) {
        writes_ = reserve(spec.qps, write_slots(spec), spec.size);
    }
    if (spec.receives(side) && spec.uses(is_send)) {
        receives_ = reserve(spec.receives_in_all(), 1, spec.size + receive_header_);
    }
    if (spec.sends(side) && spec.uses(fetches)) {
        const std::uint32_t slot_size = is_atomic(spec.op) ? atomic_size : spec.size;
        fetches_ = reserve(spec.qps, spec.at_most_count(spec.depth), slot_size);
    }
}

Layout::Rings Layout::reserve(std::uint64_t owners, std::uint64_t slots, std::uint64_t slot_size)
{
    const Rings rings{.base = total_, .slots = slots, .slot_size = padded(slot_size)};
    total_ += owners * slots * rings.slot_size;
    return rings;
}

} // namespace rxeflow::perf
