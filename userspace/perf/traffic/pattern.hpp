// SPDX-License-Identifier: GPL-2.0
// The contents of verified messages.
//
// Both ends fill a pool with the same random bytes. A message is the slice that begins at an offset
// given by its flow and its number, so the sender prepares nothing and the receiver compares once.
#pragma once

#include "perf/traffic/spec.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace rxeflow::perf {

// Offsets are below this, so a pool is this much longer than a message. It is prime, so a flow uses
// every offset before it repeats one.
constexpr std::size_t pattern_period = 262139;

// SplitMix64's output function: neighbouring inputs give unrelated outputs.
constexpr std::uint64_t scramble(std::uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

// Whole 64-bit words only, little-endian on every machine.
void fill_pool(std::span<std::byte> pool, std::uint64_t seed);

struct FlowId {
    std::uint32_t qp;
    Side requester;
    std::uint32_t generation; // how often the QP has been reconnected
};

// Messages are numbered modulo 2^32, which is what an immediate can carry.
class Pattern {
public:
    explicit Pattern(const FlowId &flow);

    [[nodiscard]] std::size_t offset(std::uint32_t message) const;
    [[nodiscard]] std::uint32_t immediate(std::uint32_t message) const { return message + key_; }
    [[nodiscard]] std::uint32_t message(std::uint32_t immediate) const { return immediate - key_; }

private:
    std::uint32_t key_;
};

} // namespace rxeflow::perf
