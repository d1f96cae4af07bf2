// SPDX-License-Identifier: GPL-2.0
// What the verbs promise of each request, checked against memory and completions.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "memory.hpp"

struct Operation {
    const char *name;
    ibv_wr_opcode opcode;
    ibv_wc_opcode completion;
    bool takes_receive = false;
    bool has_immediate = false;

    bool is_read() const { return opcode == IBV_WR_RDMA_READ; }
    bool is_write() const { return completion == IBV_WC_RDMA_WRITE; }
    bool is_atomic() const
    {
        return completion == IBV_WC_FETCH_ADD || completion == IBV_WC_COMP_SWAP;
    }
    // Whether its target is in the requester's memory.
    bool fetches() const { return is_read() || is_atomic(); }
};

inline constexpr Operation operations[] = {
    {"write", IBV_WR_RDMA_WRITE, IBV_WC_RDMA_WRITE},
    {"write-imm", IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WC_RDMA_WRITE, true, true},
    {"send", IBV_WR_SEND, IBV_WC_SEND, true},
    {"send-imm", IBV_WR_SEND_WITH_IMM, IBV_WC_SEND, true, true},
    {"read", IBV_WR_RDMA_READ, IBV_WC_RDMA_READ},
    {"fetch-add", IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_FETCH_ADD},
    {"compare-swap", IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WC_COMP_SWAP},
};

struct End;

struct Request {
    uint64_t id;
    const Operation &operation;
    End &from;
    bool signaled;
    Region target;
    const uint8_t *expected = nullptr;
    // For an atomic, the counter around it.
    uint64_t before = 0;
    uint64_t after = 0;
    bool succeeded = false;
    // Set when the target is zeroed: whether it held all of the data then.
    std::optional<bool> was_whole;

    uint32_t immediate() const { return static_cast<uint32_t>(id * 0x9e3779b1); }
    bool has_begun() const { return target.size > 0 && target.data[0] != 0; }
    std::string text() const;
    void check_whole() const;
    void check_and_zero();
};

// One QP's part in one connection. It outlives both, so that a late completion can be named.
struct End {
    std::string name;
    size_t host;
    uint32_t qpn;
    End *peer = nullptr;

    // What the script has said about errors.
    std::set<ibv_wc_status> allowed;
    std::optional<ibv_wc_status> expected;
    bool may_stall = false;

    // A request has failed; the script has taken the QP out of RTS; its memory has been zeroed.
    bool failed = false;
    bool stopped = false;
    bool closed = false;
    std::vector<Request *> posted;
    std::deque<Request *> outstanding;
    // The peer's requests that have yet to complete a receive here. The last `unposted` have none.
    std::deque<Request *> receives;
    size_t unposted = 0;
    // In the peer's memory, for this end's atomics, and its value once all of them have run.
    Region counter;
    uint64_t counter_after_all = 0;

    bool is_up() const { return !failed && !stopped; }
    // The request whose completion is due next, at either of this end's queues.
    const Request *awaited() const;
    // How much of the outstanding requests' data is in place.
    size_t bytes_placed() const;
    void sent(const Request &request, const ibv_wc &completion);
    void received(const Request &request, const ibv_wc &completion);
    // Call it once the QP is reset or destroyed, and its completions have been taken.
    void close();

private:
    void succeed();
    void fail(const Request &request, ibv_wc_status status);
    void close_counter();
};
