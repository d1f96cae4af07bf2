// SPDX-License-Identifier: GPL-2.0
// Where everything lies in one end's registered memory, as offsets from its start. The pool is at
// 0. Each end works out the other's layout too, so only a base address and a key are exchanged.
#pragma once

#include "perf/traffic/spec.hpp"

#include <cstdint>

namespace rxeflow::perf {

class Layout {
public:
    Layout(const Spec &spec, Side side);

    [[nodiscard]] std::uint64_t total() const { return total_; }
    [[nodiscard]] std::uint64_t pool_size() const { return pool_size_; }
    // A UD message lies this far into its receive buffer, behind the routing header.
    [[nodiscard]] std::uint32_t receive_header() const { return receive_header_; }

    // What the peer's atomics work on.
    [[nodiscard]] std::uint64_t counter(std::uint32_t qp) const { return counters_.at(qp, 0); }
    // Where the peer's nth WRITE lands.
    [[nodiscard]] std::uint64_t write_slot(std::uint32_t qp, std::uint64_t nth) const
    {
        return writes_.at(qp, nth);
    }
    // Where a READ or an atomic of our own returns its data.
    [[nodiscard]] std::uint64_t fetch_slot(std::uint32_t qp, std::uint64_t message) const
    {
        return fetches_.at(qp, message);
    }
    [[nodiscard]] std::uint64_t receive_buffer(std::uint32_t index) const
    {
        return receives_.at(index, 0);
    }

private:
    // A ring of slots for each owner. By default they all share the start of the pool, which will
    // do for data that nobody checks.
    struct Rings {
        std::uint64_t base = 0;
        std::uint64_t slots = 1;
        std::uint64_t slot_size = 0;

        [[nodiscard]] std::uint64_t at(std::uint64_t owner, std::uint64_t nth) const
        {
            return base + (((owner * slots) + (nth % slots)) * slot_size);
        }
    };

    Rings reserve(std::uint64_t owners, std::uint64_t slots, std::uint64_t slot_size);

    std::uint32_t receive_header_;
    std::uint64_t pool_size_;
    std::uint64_t total_;
    Rings counters_;
    Rings writes_;
    Rings fetches_;
    Rings receives_;
};

} // namespace rxeflow::perf
