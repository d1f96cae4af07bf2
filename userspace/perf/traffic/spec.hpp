// SPDX-License-Identifier: GPL-2.0
// What one connection is to carry. The client sends it to the server, and both derive their
// buffers and their expectations from it.
#pragma once

#include "perf/clock.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace rxeflow::perf {

enum class Op : std::uint8_t {
    write,
    write_imm,
    read,
    send,
    send_imm,
    fetch_add,
    compare_swap,
    mix
};
constexpr std::array<std::string_view, 8> op_names{"write",    "write-imm", "read",         "send",
                                                   "send-imm", "fetch-add", "compare-swap", "mix"};

enum class Transport : std::uint8_t { rc, uc, ud };
constexpr std::array<std::string_view, 3> transport_names{"rc", "uc", "ud"};

enum class Side : std::uint8_t { client, server };

constexpr Side other(Side side)
{
    return side == Side::client ? Side::server : Side::client;
}

constexpr bool is_write(Op op)
{
    return op == Op::write || op == Op::write_imm;
}

constexpr bool is_send(Op op)
{
    return op == Op::send || op == Op::send_imm;
}

constexpr bool is_atomic(Op op)
{
    return op == Op::fetch_add || op == Op::compare_swap;
}

constexpr bool has_immediate(Op op)
{
    return op == Op::write_imm || op == Op::send_imm;
}

// Whether the responder sees a completion.
constexpr bool consumes_receive(Op op)
{
    return is_send(op) || op == Op::write_imm;
}

// Whether data comes back to the requester.
constexpr bool fetches(Op op)
{
    return op == Op::read || is_atomic(op);
}

constexpr bool is_roce_mtu(std::uint32_t bytes)
{
    return std::has_single_bit(bytes) && bytes >= 256 && bytes <= 4096;
}

constexpr std::uint32_t atomic_size = 8;
constexpr std::uint32_t max_size = 1U << 30;
constexpr std::uint32_t max_depth = 4096;
constexpr std::uint32_t max_qps = 16384;
constexpr std::uint32_t max_psn = 0xffffff;
// Per connection. It bounds the server's memory and the size of its results.
constexpr std::uint64_t max_timeline_bins = 1U << 20;
// Keeps sums of times far from overflow.
constexpr Nanos max_time = std::chrono::hours(24 * 365);

struct QpSettings {
    std::uint32_t ack_timeout = 14;
    std::uint32_t retry = 7;
    std::uint32_t rnr_retry = 7;
    std::uint32_t rnr_timer = 12;
    std::uint32_t reads = 0; // and atomics, outstanding; 0 follows the depth
    std::uint32_t psn = 0;
    std::uint32_t tclass = 0;
    std::uint32_t mtu = 0; // bytes; 0 is the smaller of the two ports'
};

struct Spec {
    Op op = Op::write;
    Transport transport = Transport::rc;
    std::uint32_t size = 64 * 1024;
    std::uint32_t depth = 8;
    std::uint32_t qps = 1;
    std::uint32_t rx_depth = 0; // 0 leaves it to receives_per_qp()
    bool verify = false;
    bool bidirectional = false;
    bool ping_pong = false;
    bool srq = false;
    bool variable_size = false; // messages may be shorter than `size`
    std::uint64_t count = 0;    // messages per flow; 0 runs for `duration`
    std::uint64_t seed = 0;     // of the payload
    Nanos warmup{};
    Nanos duration = std::chrono::seconds(3);
    Nanos start{};
    Nanos stop{}; // this and the rest are off at 0
    Nanos interval{};
    Nanos rx_delay{};
    Nanos timeline{};
    Nanos stall_timeout{};
    QpSettings qp;

    [[nodiscard]] bool reliable() const { return transport == Transport::rc; }
    [[nodiscard]] bool sends(Side side) const
    {
        return side == Side::client || bidirectional || ping_pong;
    }
    [[nodiscard]] bool receives(Side side) const { return sends(other(side)); }
    // Whether the server measures anything, and so has to know when the run starts.
    [[nodiscard]] bool server_keeps_time() const { return bidirectional || !reliable(); }

    // The operations that go on the wire, repeated in this order.
    [[nodiscard]] std::span<const Op> cycle() const;
    [[nodiscard]] Op op_of(std::uint64_t message) const;
    [[nodiscard]] bool uses(bool (*kind)(Op)) const;

    // Caps a number of buffers at the number of messages, where that is known.
    [[nodiscard]] std::uint32_t at_most_count(std::uint32_t buffers) const;
    [[nodiscard]] std::uint32_t receives_per_qp() const;
    [[nodiscard]] std::uint32_t receives_in_all() const;
};

// How a mesh probes each pair of hosts.
struct Probing {
    std::uint32_t size = 512;
    std::uint32_t tclass = 0;
    Nanos duration = std::chrono::seconds(1);
    Nanos interval = std::chrono::milliseconds(10);
    Nanos timeout = std::chrono::seconds(2);
};

// These throw UsageError.
void validate(const Probing &probing);
void validate(const QpSettings &settings);
void validate(const Spec &spec);

} // namespace rxeflow::perf
