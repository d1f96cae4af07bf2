// SPDX-License-Identifier: GPL-2.0
// The requester, driven as the module drives it, under a model of rxe that checks all it is given.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>

extern "C" {
#include "rxe_flow/stock/requester.h"
}

// Throws, so that both a unit test and a fuzzer can report it.
#define RC_CHECK(condition) ((condition) ? void() : throw std::logic_error("not so: " #condition))

namespace rc {

inline constexpr u32 atomic_result_len = 8;

struct Request {
    u32 psn;
    u8 opcode;
    u32 read_bytes;
    bool ack_request;

    bool operator==(const Request &) const = default;
};

inline bool is_atomic(u8 opcode)
{
    return opcode == RXF_OP_COMPARE_SWAP || opcode == RXF_OP_FETCH_ADD;
}

class LocalQp {
public:
    LocalQp(const rxf_requester_attr &attr, u32 first_psn);
    LocalQp(const LocalQp &) = delete;
    LocalQp &operator=(const LocalQp &) = delete;

    // Issues one packet, unless rxe's window or max_rd_atomic forbids it.
    bool issue(u8 opcode, u32 read_bytes = 0, bool ack_request = true);
    std::optional<Request> transmit();
    // Returns the requester's verdict, and leaves in `response` what rxe would see.
    unsigned receive(rxf_response &response);
    // Lets the ACK timer run out. Returns false if that fails the QP.
    bool time_out(bool probe = false);

    // The result that rxe needs next, if any request awaits one that has been asked for.
    [[nodiscard]] std::optional<rxf_response> due_result() const;
    [[nodiscard]] bool is_idle() const { return open_.empty(); }
    [[nodiscard]] u32 psn(u32 offset) const { return rxf_psn_add(first_psn_, offset); }
    [[nodiscard]] s32 offset(u32 psn) const { return rxf_psn_diff(psn, first_psn_); }

    rxf_requester state{};
    u64 now = NSEC_PER_SEC;
    // These count PSNs from the first.
    u32 answered = 0;
    u32 sent = 0;
    u32 issued = 0;

private:
    struct Open {
        u32 start;
        u32 end;
        u8 opcode;
        u32 read_bytes;
        bool ack_request;
    };

    [[nodiscard]] const Open *awaited() const;
    [[nodiscard]] u32 due() const;
    void check_result(const rxf_response &response);
    void check_failure(const rxf_response &response) const;
    void complete(u32 end);
    void reclaim();

    u32 first_psn_;
    std::deque<Open> open_;
    // Each has an allocation of its own, so that the sanitizer sees a use after its return.
    std::deque<std::unique_ptr<rxf_request>> lent_;
    std::set<u32> chunk_ends_; // of those that have been asked for and not answered
    bool mid_read_ = false;
};

} // namespace rc
