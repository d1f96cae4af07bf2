// SPDX-License-Identifier: GPL-2.0
#include "peer_qp.hpp"

#include <algorithm>

namespace rc {

PeerQp::PeerQp(Style style, const rxf_requester_attr &attr, u32 first_psn)
    : expected_psn(first_psn), style_(style), attr_(attr)
{
}

bool PeerQp::receive(const Request &request)
{
    const s32 ahead = rxf_psn_diff(request.psn, expected_psn);
    if (ahead < 0)
        return repeat(request);
    if (ahead == 0)
        execute(request);
    else if (!gap_reported_)
        acknowledge(expected_psn, RXF_SYNDROME_SEQUENCE);
    gap_reported_ |= ahead > 0;
    return true;
}

void PeerQp::execute(const Request &request)
{
    const u8 opcode = request.opcode;
    const bool needs_receive = opcode == RXF_OP_SEND_FIRST || opcode == RXF_OP_SEND_ONLY ||
                               opcode == RXF_OP_WRITE_LAST_IMM;
    gap_reported_ = false;
    if (needs_receive && refusals != 0) {
        refusals--;
        gap_reported_ = style_ == Style::nic;
        acknowledge(request.psn, RXF_SYNDROME_RNR_NAK | 1);
        return;
    }

    expected_psn = rxf_psn_add(request.psn, rxf_psn_span(request.read_bytes, attr_.mtu));
    if (rxf_wants_result(opcode)) {
        if (remembered_.size() == attr_.depth)
            remembered_.pop_front();
        remembered_.push_back({request.psn, request.psn, expected_psn});
        send_result(request, true);
    } else if (request.ack_request) {
        acknowledge(request.psn, RXF_SYNDROME_ACK_UNLIMITED);
    }
}

bool PeerQp::repeat(const Request &request)
{
    if (!rxf_wants_result(request.opcode)) {
        if (style_ == Style::rxe || request.ack_request)
            acknowledge(rxf_psn_add(expected_psn, RXF_PSN_MASK), RXF_SYNDROME_ACK_UNLIMITED);
        return true;
    }

    const u32 end = rxf_psn_add(request.psn, rxf_psn_span(request.read_bytes, attr_.mtu));
    for (Remembered &result : remembered_) {
        if (rxf_psn_diff(request.psn, result.oldest_psn) < 0 ||
            rxf_psn_diff(end, result.end_psn) > 0)
            continue;
        if (style_ == Style::rxe)
            result.oldest_psn = request.psn;
        send_result(request, style_ == Style::nic || request.psn == result.first_psn);
        return true;
    }
    return false;
}

void PeerQp::acknowledge(u32 psn, u8 syndrome)
{
    responses.push_back({psn, 0, RXF_OP_ACK, syndrome});
}

void PeerQp::send_result(const Request &request, bool starts)
{
    if (is_atomic(request.opcode)) {
        responses.push_back({request.psn, atomic_result_len, RXF_OP_ATOMIC_ACK});
        return;
    }

    u32 psn = request.psn;
    u32 left = request.read_bytes;
    for (; left > attr_.mtu; left -= attr_.mtu, psn = rxf_psn_add(psn, 1), starts = false)
        responses.push_back({psn, attr_.mtu, u8(starts ? RXF_OP_READ_FIRST : RXF_OP_READ_MIDDLE)});
    responses.push_back({psn, left, u8(starts ? RXF_OP_READ_ONLY : RXF_OP_READ_LAST)});
}

} // namespace rc
