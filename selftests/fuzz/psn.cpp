// SPDX-License-Identifier: GPL-2.0
// The followers of a QP's PSNs, while the peer answers with any PSN and rxe goes back at will.
#include "target.hpp"

#include "common/pure.h"

extern "C" {
#include "rxe_flow/roce/psn.h"
#include "rxe_flow/recovery/meter.h"
}

namespace {

rxf_roce parsed_packet(u8 opcode, u32 psn, u32 word)
{
    u8 packet[RXF_ROCE_PARSE_LEN + RXF_ICRC_LEN] = {opcode};
    put_unaligned_be24(psn, &packet[RXF_BTH_LEN - 3]);
    // A response's syndrome, and a READ's length.
    packet[RXF_BTH_LEN] = word;
    put_unaligned_be32(word, &packet[RXF_ROCE_PARSE_LEN - sizeof(word)]);

    rxf_roce roce;
    REQUIRE(rxf_roce_parse(&roce, packet, sizeof(packet)) == 0);
    return roce;
}

rxf_roce any_response(Script &script, u32 near)
{
    const u8 opcode =
        script.flag() ? RXF_OP_ACK : script.between(RXF_OP_READ_FIRST, RXF_OP_ATOMIC_ACK);
    const u32 psn = script.around(near);
    return parsed_packet(opcode, psn, script.flag() ? script.any<u8>() : 0);
}

class RequesterTrial {
public:
    explicit RequesterTrial(Script &script)
        : script_(script), mtu_(256U << script.between(0, 4)),
          next_psn_(script.around(0) & RXF_PSN_MASK)
    {
    }

    void step()
    {
        now_ += script_.nanoseconds();
        const u64 event = script_.between(0, 7);
        if (event < 4)
            REQUIRE(issue(next_psn_) == RXF_PSN_NEXT);
        else if (event == 4)
            issue(script_.around(requester_.unacked_psn) & RXF_PSN_MASK);
        else
            hear(any_response(script_, script_.flag() ? requester_.unacked_psn : next_psn_));
    }

private:
    rxf_psn_step issue(u32 psn)
    {
        const u8 opcode = script_.one_of(
            {RXF_OP_WRITE_MIDDLE, RXF_OP_WRITE_ONLY, RXF_OP_READ_REQUEST, RXF_OP_FETCH_ADD});
        const rxf_roce request = parsed_packet(opcode, psn, script_.scaled(0, 1 << 20));
        const u32 span = rxf_psn_span(request.read_bytes, mtu_);
        const rxf_psn_step step = rxf_requester_issue(&requester_, &request, mtu_);
        if (step == RXF_PSN_JUMP)
            meter_ = {};
        else if (step != RXF_PSN_NEXT)
            rxf_meter_rewind(&meter_, psn);
        rxf_meter_sent(&meter_, psn, span, script_.flag(), now_);

        next_psn_ = rxf_psn_add(psn, span);
        REQUIRE(rxf_requester_next(&requester_, mtu_) == next_psn_);
        return step;
    }

    // What is made of a withheld ACK says less than it did, and no more than the retry has sent.
    void salvage(rxf_roce response)
    {
        u32 psn = 0;
        if (!rxf_requester_salvage(&requester_, &response, mtu_, &psn))
            return;
        REQUIRE(rxf_psn_diff(psn, response.psn) < 0 && rxf_psn_diff(psn, next_psn_) < 0);
        response.psn = psn;
        rxf_requester_hear(&requester_, &response, mtu_);
    }

    // A response changes nothing of what was issued, and none passes that answers more than that.
    void hear(const rxf_roce &response)
    {
        const rxf_requester before = requester_;
        const bool passes = rxf_requester_hear(&requester_, &response, mtu_);
        if (!before.started)
            return;
        const u32 end = rxf_psn_add(before.top.psn, rxf_psn_span(before.top.read_bytes, mtu_));
        REQUIRE(rxf_requester_next(&requester_, mtu_) == next_psn_);
        REQUIRE(rxf_psn_diff(requester_.unacked_psn, before.unacked_psn) >= 0);
        if (!passes) {
            REQUIRE(requester_.unacked_psn == before.unacked_psn);
            salvage(response);
            return;
        }
        if (requester_.unacked_psn != before.unacked_psn)
            REQUIRE(rxf_psn_diff(requester_.unacked_psn, end) <= 0 &&
                    rxf_psn_diff(end, requester_.unacked_psn) >= 0);

        const u32 inflight = rxf_meter_inflight(&meter_);
        u32 rtt_ns = 0;
        REQUIRE(rxf_meter_acked(&meter_, response.psn, &rtt_, &rtt_ns, now_) <= inflight);
        REQUIRE(rtt_ns <= now_);
    }

    Script &script_;
    u32 mtu_;
    u32 next_psn_;
    u64 now_ = 1;
    rxf_requester requester_{};
    rxf_meter meter_{};
    rxf_rtt rtt_{};
};

void fuzz_requester(std::string_view input)
{
    Script script(input);
    RequesterTrial trial(script);
    while (script.more())
        trial.step();
}

// Only an ACK shows a jump, and what the QP has executed is never taken back.
void fuzz_responder(std::string_view input)
{
    Script script(input);
    rxf_responder responder{};
    while (script.more()) {
        const rxf_responder before = responder;
        const rxf_roce response = any_response(script, before.last_psn);
        const rxf_psn_step step = rxf_responder_issue(&responder, &response);

        REQUIRE(step != RXF_PSN_JUMP || response.kind == RXF_ROCE_ACK);
        REQUIRE(!before.executed || rxf_psn_diff(responder.executed_psn, before.executed_psn) >= 0);
        REQUIRE(!before.started || rxf_psn_diff(responder.top_psn, before.top_psn) >= 0);
        REQUIRE(rxf_psn_diff(responder.last_psn, responder.top_psn) <= 0);
    }
}

const Target requester_target("requester", 10000, fuzz_requester);
const Target responder_target("responder", 5000, fuzz_responder);

} // namespace
