// SPDX-License-Identifier: GPL-2.0
// A program, the requester, a network and a responder in a closed loop. The unit tests make its
// choices from a seed, and the fuzzer from its input.
#pragma once

#include "peer_qp.hpp"

#include <functional>

namespace rc {

// Gives a number from 0 to its argument.
using Choose = std::function<u32(u32)>;

// Of a QP that never gives up.
rxf_requester_attr any_attr(const Choose &choose);
// Mostly shortly before the wrap.
u32 any_first_psn(const Choose &choose);

class Loop {
public:
    Loop(Style style, const rxf_requester_attr &attr, u32 first_psn);

    // `opcode` is that of a message of one packet.
    void post(u8 opcode, u32 bytes = 0);
    void post_any(const Choose &choose);
    // Issues what rxe may, and sends up to that many packets.
    void transmit(u32 packets = U32_MAX);
    void carry_requests(u32 packets = U32_MAX);
    void carry_responses(u32 packets = U32_MAX);
    // One event, which may be a loss, a reordering, a duplication or an early timeout.
    void step(const Choose &choose);
    // Runs on a clean network until all is complete. Returns the timeouts that this took.
    unsigned finish();

    LocalQp local;
    PeerQp peer;
    std::deque<Request> requests; // on their way
    unsigned losses = 0;          // as the requester reported them
    unsigned rnr_waits = 0;

private:
    std::deque<Request> posted_; // packets that rxe has yet to issue, and to number
};

} // namespace rc
