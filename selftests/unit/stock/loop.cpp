// SPDX-License-Identifier: GPL-2.0
#include "loop.hpp"

#include <algorithm>

namespace rc {
namespace {

// rxe asks for an ACK at the end of a message, and this often within one.
constexpr u32 packets_per_ack = 64;

// Loses, duplicates or moves a packet, or loses all from there on.
template <typename Packet> void disturb(std::deque<Packet> &way, const Choose &choose)
{
    if (way.empty())
        return;
    const u32 fate = choose(7);
    const auto victim = way.begin() + (choose(way.size() - 1) >> choose(3));
    const Packet packet = *victim;
    if (fate < 6)
        way.erase(victim, fate == 0 ? way.end() : victim + 1);
    if (fate >= 4)
        way.insert(way.begin() + choose(way.size()), packet);
}

} // namespace

rxf_requester_attr any_attr(const Choose &choose)
{
    return {.mtu = 256U << choose(4),
            .tick_ns = 4 * NSEC_PER_MSEC,
            .depth = u8(1 + (choose(15) >> choose(3))),
            .timeout = u8(choose(20)),
            .retry_cnt = RXF_RETRY_FOR_EVER,
            .rnr_retry = RXF_RETRY_FOR_EVER};
}

u32 any_first_psn(const Choose &choose)
{
    return RXF_PSN_MASK - choose(choose(3) == 3 ? RXF_PSN_MASK : 600);
}

Loop::Loop(Style style, const rxf_requester_attr &attr, u32 first_psn)
    : local(attr, first_psn), peer(style, attr, first_psn)
{
}

void Loop::post(u8 opcode, u32 bytes)
{
    const u32 packets = rxf_psn_span(bytes, local.state.attr.mtu);
    if (rxf_wants_result(opcode) || packets == 1) {
        posted_.push_back({0, opcode, opcode == RXF_OP_READ_REQUEST ? bytes : 0, true});
        return;
    }

    // SENDs and WRITEs number their opcodes alike.
    const u8 first = opcode < RXF_OP_WRITE_FIRST ? RXF_OP_SEND_FIRST : RXF_OP_WRITE_FIRST;
    posted_.push_back({0, first, 0, false});
    for (u32 i = 2; i < packets; i++)
        posted_.push_back({0, u8(first + RXF_OP_SEND_MIDDLE), 0, i % packets_per_ack == 0});
    posted_.push_back({0, u8(opcode - RXF_OP_SEND_ONLY + RXF_OP_SEND_LAST), 0, true});
}

void Loop::post_any(const Choose &choose)
{
    constexpr u8 opcodes[] = {RXF_OP_WRITE_ONLY,   RXF_OP_WRITE_ONLY_IMM, RXF_OP_SEND_ONLY,
                              RXF_OP_READ_REQUEST, RXF_OP_READ_REQUEST,   RXF_OP_READ_REQUEST,
                              RXF_OP_FETCH_ADD,    RXF_OP_COMPARE_SWAP,   RXF_OP_ATOMIC_WRITE,
                              RXF_OP_FLUSH};
    const u8 opcode = opcodes[choose(std::size(opcodes) - 1)];
    const u32 longest = opcode == RXF_OP_READ_REQUEST ? 1200 : 200;
    const u32 whole_packets = choose(choose(7) == 7 ? longest : 4);
    post(opcode, whole_packets * local.state.attr.mtu + choose(1));
}

void Loop::transmit(u32 packets)
{
    for (; !posted_.empty(); posted_.pop_front()) {
        const Request &next = posted_.front();
        if (!local.issue(next.opcode, next.read_bytes, next.ack_request))
            break;
    }
    for (; packets != 0; packets--) {
        const std::optional<Request> request = local.transmit();
        if (!request)
            break;
        requests.push_back(*request);
    }
}

void Loop::carry_requests(u32 packets)
{
    for (; packets != 0 && !requests.empty(); packets--, requests.pop_front()) {
        const Request &request = requests.front();
        // What the responder has forgotten must be needed no more.
        RC_CHECK(peer.receive(request) || local.offset(request.psn) < s32(local.answered));
    }
}

void Loop::carry_responses(u32 packets)
{
    for (; packets != 0 && !peer.responses.empty(); packets--, peer.responses.pop_front()) {
        const unsigned verdict = local.receive(peer.responses.front());
        losses += (verdict & RXF_RESPONSE_LOSS) != 0;
        rnr_waits += (verdict & RXF_RESPONSE_RNR) != 0;
        RC_CHECK(!local.state.failed && s32(local.answered) <= local.offset(peer.expected_psn));
    }
}

void Loop::step(const Choose &choose)
{
    const u32 event = choose(15);
    const auto burst = [&choose] { return 1U << choose(9); };

    if (event < 2)
        post_any(choose);
    else if (event < 5)
        transmit(burst());
    else if (event < 8)
        carry_requests(burst());
    else if (event < 12)
        carry_responses(burst());
    else if (event == 12)
        disturb(requests, choose);
    else if (event == 13)
        disturb(peer.responses, choose);
    else if (event == 14)
        local.now += choose(7) * NSEC_PER_MSEC;
    else if (choose(1) == 0)
        peer.refusals = choose(2);
    else
        RC_CHECK(local.time_out(choose(1) != 0));
}

unsigned Loop::finish()
{
    constexpr unsigned most_idle_rounds = 20;
    unsigned timeouts = 0;

    for (unsigned idle_rounds = 0; !posted_.empty() || !local.is_idle(); idle_rounds++) {
        const u32 answered = local.answered;
        local.now = std::max(local.now, local.state.resume_ns);
        transmit();
        if (requests.empty() && peer.responses.empty()) {
            RC_CHECK(local.time_out());
            timeouts++;
        }
        carry_requests();
        carry_responses();
        if (local.answered != answered)
            idle_rounds = 0;
        RC_CHECK(idle_rounds < most_idle_rounds);
    }
    RC_CHECK(local.answered == local.issued && peer.expected_psn == local.psn(local.issued));
    // One timeout repairs all that the network did before.
    RC_CHECK(timeouts <= 1);
    return timeouts;
}

} // namespace rc
