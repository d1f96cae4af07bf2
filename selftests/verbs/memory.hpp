// SPDX-License-Identifier: GPL-2.0
// One host's registered memory. No target is used twice, and each is zeroed when its connection
// ends. So a byte that is not zero at the end was written out of bounds or too late.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "host.hpp"
#include "random.hpp"

struct Region {
    uint8_t *data = nullptr;
    uint32_t size = 0;
    const ibv_mr *mr = nullptr;

    uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
};

class Memory {
public:
    Memory(const Host &host, uint64_t seed) : host_(host), random_(seed) {}

    // Registers ahead of need, so that doing so later puts no pause between two calls.
    void reserve(size_t target_bytes, size_t largest_source);
    // Zeroed, writable, and aligned for atomics.
    Region target(uint32_t size);
    // Read-only, without a zero byte, and different from the sources before it.
    Region source(uint32_t size);
    bool is_zero() const;

private:
    struct Block {
        std::vector<uint8_t> bytes;
        Owned<ibv_mr> mr{nullptr, ibv_dereg_mr};
    };

    Block &add_block(std::deque<Block> &blocks, size_t size, unsigned access);

    const Host &host_;
    Random random_;
    std::deque<Block> targets_;
    std::deque<Block> sources_;
    size_t used_ = 0;
    size_t source_offset_ = 0;
};
