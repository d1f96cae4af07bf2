// SPDX-License-Identifier: GPL-2.0
#include "local_qp.hpp"

#include <algorithm>

namespace rc {

LocalQp::LocalQp(const rxf_requester_attr &attr, u32 first_psn) : first_psn_(first_psn)
{
    state.attr = attr;
}

bool LocalQp::issue(u8 opcode, u32 read_bytes, bool ack_request)
{
    const bool full = issued - answered > RXF_RXE_PSN_WINDOW;
    RC_CHECK(state.failed || rxf_requester_is_full(&state) == full);
    if (full)
        return false;
    if (rxf_wants_result(opcode)) {
        int results = 0;
        for (const Open &open : open_)
            results += rxf_wants_result(open.opcode);
        if (results >= state.attr.depth)
            return false;
    }

    const bool empty = opcode == RXF_OP_READ_REQUEST && read_bytes == 0;
    auto request = std::make_unique<rxf_request>(nullptr, psn(issued), opcode, empty, read_bytes);
    RC_CHECK(rxf_requester_add(&state, request.get(), now) == !state.failed);
    if (state.failed)
        return false;
    lent_.push_back(std::move(request));
    const u32 end = issued + rxf_psn_span(read_bytes, state.attr.mtu);
    open_.push_back({issued, end, opcode, read_bytes, ack_request});
    issued = end;
    return true;
}

std::optional<Request> LocalQp::transmit()
{
    rxf_chunk chunk{};
    if (!rxf_requester_next(&state, &chunk, now))
        return {};

    const u32 mtu = state.attr.mtu;
    const u32 start = offset(chunk.psn);
    const u32 end = start + rxf_psn_span(chunk.read_bytes, mtu);
    RC_CHECK(!state.failed && start >= answered && start <= sent && start < issued);
    RC_CHECK(chunk.resend == (start < sent));

    const size_t index = std::ranges::upper_bound(open_, start, {}, &Open::end) - open_.begin();
    const Open &open = open_[index];
    RC_CHECK(chunk.request == lent_[index].get() && end <= open.end);
    RC_CHECK(chunk.whole == (start == open.start && end == open.end));
    RC_CHECK(chunk.read_bytes ==
             std::min(open.read_bytes - (start - open.start) * mtu, (end - start) * mtu));

    if (rxf_wants_result(open.opcode)) {
        // A responder repeats only the rest of one of its last few results.
        RC_CHECK(!chunk.resend || *chunk_ends_.upper_bound(start) == end);
        chunk_ends_.insert(end);
        RC_CHECK(chunk_ends_.size() <= state.attr.depth);
        RC_CHECK(end - answered <= 4 * RXF_READ_CHUNK_PSNS);
    }
    sent = std::max(sent, end);
    const bool ack_request = open.ack_request || state.probing;
    rxf_requester_sent(&state, &chunk, ack_request, now);
    return Request{chunk.psn, open.opcode, chunk.read_bytes, ack_request};
}

const LocalQp::Open *LocalQp::awaited() const
{
    const auto found = std::ranges::find_if(open_, rxf_wants_result, &Open::opcode);
    return found == open_.end() ? nullptr : &*found;
}

// Nothing from here on may be acknowledged.
u32 LocalQp::due() const
{
    const Open *open = awaited();
    return open != nullptr ? std::clamp(open->start, answered, sent) : sent;
}

std::optional<rxf_response> LocalQp::due_result() const
{
    const u32 at = due();
    if (at == sent)
        return {};
    const Open &open = *awaited();
    if (is_atomic(open.opcode))
        return rxf_response{psn(at), atomic_result_len, RXF_OP_ATOMIC_ACK};

    const u32 len = std::min(open.read_bytes - (at - open.start) * state.attr.mtu, state.attr.mtu);
    if (chunk_ends_.contains(at + 1))
        return rxf_response{psn(at), len, u8(mid_read_ ? RXF_OP_READ_LAST : RXF_OP_READ_ONLY)};
    return rxf_response{psn(at), len, u8(mid_read_ ? RXF_OP_READ_MIDDLE : RXF_OP_READ_FIRST)};
}

void LocalQp::check_result(const rxf_response &response)
{
    const std::optional<rxf_response> expected = due_result();
    RC_CHECK(expected && response.psn == expected->psn);
    RC_CHECK(response.opcode == expected->opcode && response.len == expected->len);
    RC_CHECK((response.syndrome & RXF_SYNDROME_TYPE_MASK) == RXF_SYNDROME_ACK);
    mid_read_ = response.opcode == RXF_OP_READ_FIRST || response.opcode == RXF_OP_READ_MIDDLE;
}

// Amid a READ's responses, an empty last one goes before the NAK. rxe ignores an old PSN.
void LocalQp::check_failure(const rxf_response &response) const
{
    const u32 at = offset(response.psn);
    RC_CHECK(response.opcode == RXF_OP_ACK && response.syndrome != RXF_SYNDROME_SEQUENCE);
    RC_CHECK((response.syndrome & RXF_SYNDROME_TYPE_MASK) != RXF_SYNDROME_ACK);
    RC_CHECK(mid_read_ ? at == answered + 1 : at >= answered && at <= due());
}

void LocalQp::complete(u32 end)
{
    answered = end;
    while (!open_.empty() && open_.front().end <= end)
        open_.pop_front();
    chunk_ends_.erase(chunk_ends_.begin(), chunk_ends_.upper_bound(end));
}

// Each request comes back once, in order, and exactly when rxe completes it.
void LocalQp::reclaim()
{
    if (state.failed)
        open_.clear();
    while (const rxf_request *request = rxf_requester_reclaim(&state)) {
        RC_CHECK(!lent_.empty() && request == lent_.front().get());
        lent_.pop_front();
    }
    RC_CHECK(lent_.size() == open_.size() && state.count == open_.size());
    RC_CHECK(state.unsent <= state.count && (state.unsent == 0) == (state.cursor == nullptr));
    RC_CHECK(state.results <= chunk_ends_.size());
    RC_CHECK(issued == 0 || state.unacked_psn == psn(answered));
}

unsigned LocalQp::receive(rxf_response &response)
{
    const bool had_failed = state.failed;
    const rxf_response came = response;
    const unsigned verdict = rxf_requester_response(&state, &response, now);
    RC_CHECK(verdict == 0 || !had_failed);
    // The module strips an AETH, but has no room to add one.
    RC_CHECK(rxf_roce_has_aeth(came.opcode) || !rxf_roce_has_aeth(response.opcode));

    if ((verdict & RXF_RESPONSE_DELIVER) == 0) {
        RC_CHECK(state.failed == had_failed);
    } else if (state.failed) {
        check_failure(response);
    } else if (response.opcode != RXF_OP_ACK) {
        RC_CHECK(response.psn == came.psn);
        check_result(response);
        complete(offset(response.psn) + 1);
    } else {
        const u32 at = offset(response.psn);
        RC_CHECK((response.syndrome & RXF_SYNDROME_TYPE_MASK) == RXF_SYNDROME_ACK);
        RC_CHECK(!mid_read_ && at >= answered && at < due());
        // A NAK acknowledges only what is before it.
        RC_CHECK(rxf_psn_diff(came.psn, response.psn) >= (came.syndrome != response.syndrome));
        complete(at + 1);
    }

    if ((verdict & (RXF_RESPONSE_LOSS | RXF_RESPONSE_RNR)) != 0)
        RC_CHECK(state.send_psn == psn(answered) && state.unsent == open_.size());
    if ((verdict & RXF_RESPONSE_ABORT) != 0)
        rxf_requester_stop(&state);
    reclaim();
    return verdict;
}

bool LocalQp::time_out(bool probe)
{
    if (is_idle())
        return !state.failed;
    now = std::max(now, state.quiet_ns + rxf_requester_timeout_ns(&state));
    if (rxf_requester_expire(&state, now))
        rxf_requester_stop(&state);
    else if (probe)
        rxf_requester_probe(&state, now);
    else
        rxf_requester_rewind(&state, now);
    reclaim();
    return !state.failed;
}

} // namespace rc
