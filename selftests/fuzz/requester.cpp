// SPDX-License-Identifier: GPL-2.0
// RC retransmission, with a true responder behind a bad network, and with one that says anything.
// The checks are the unit tests', and throw.
#include "stock/loop.hpp"
#include "target.hpp"

namespace {

rc::Choose chooser(Script &script)
{
    return [&script](u32 most) { return script.between(0, most); };
}

void fuzz_loop(std::string_view input)
{
    Script script(input);
    const rc::Choose choose = chooser(script);
    const rc::Style style = script.one_of({rc::Style::rxe, rc::Style::nic});
    const rxf_requester_attr attr = rc::any_attr(choose);
    rc::Loop loop(style, attr, rc::any_first_psn(choose));
    while (script.more())
        loop.step(choose);
    loop.finish();
}

// Mostly nearly right, since little else gets past the first checks.
rxf_response any_response(Script &script, const rc::LocalQp &qp)
{
    rxf_response response = qp.due_result().value_or(rxf_response{qp.psn(qp.answered)});
    if (script.flag())
        response.psn = script.around(script.one_of({response.psn, qp.psn(qp.sent)})) & RXF_PSN_MASK;
    if (response.opcode == 0 || script.flag())
        response.opcode = RXF_OP_ACK;
    else if (script.flag())
        response.opcode = script.between(RXF_OP_READ_FIRST, RXF_OP_ATOMIC_ACK);
    if (script.between(0, 7) == 7)
        response.len = script.around(response.len);
    if (rxf_roce_has_aeth(response.opcode) && script.flag())
        response.syndrome = script.between(0, 3) != 3 ? RXF_SYNDROME_SEQUENCE : script.any<u8>();
    return response;
}

void answer_in_order(rc::LocalQp &qp, u32 packets)
{
    for (; packets != 0; packets--) {
        std::optional<rxf_response> result = qp.due_result();
        if (!result)
            return;
        REQUIRE(qp.receive(*result) == RXF_RESPONSE_DELIVER);
    }
}

void fuzz_responses(std::string_view input)
{
    Script script(input);
    const rc::Choose choose = chooser(script);
    rxf_requester_attr attr = rc::any_attr(choose);
    attr.retry_cnt = choose(RXF_RETRY_FOR_EVER);
    attr.rnr_retry = choose(RXF_RETRY_FOR_EVER);
    rc::Loop loop(rc::Style::rxe, attr, rc::any_first_psn(choose));

    while (script.more()) {
        const u32 event = choose(15);
        if (event < 2) {
            loop.post_any(choose);
        } else if (event < 5) {
            loop.transmit(1U << choose(7));
        } else if (event < 7) {
            answer_in_order(loop.local, 1U << choose(8));
        } else if (event < 14) {
            rxf_response response = any_response(script, loop.local);
            loop.local.receive(response);
        } else if (event == 14) {
            loop.local.now += script.nanoseconds();
        } else {
            loop.local.time_out(choose(1) != 0);
        }
    }
}

const Target loop_target("requester", 1000, fuzz_loop);
const Target responses_target("responses", 3000, fuzz_responses);

} // namespace
