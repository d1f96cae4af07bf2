// SPDX-License-Identifier: GPL-2.0
#include "psn.h"

/* No RC opcode has this bit. */
#define SHAPE_EMPTY 0x80

/* The smallest path MTU gives a READ its longest possible span. */
static u32 after(const struct rxf_psn_mark *mark, u32 mtu)
{
	return rxf_psn_add(mark->psn,
			   rxf_psn_span(mark->read_bytes, mtu ?: RXF_MIN_MTU));
}

u32 rxf_requester_next(const struct rxf_requester *requester, u32 mtu)
{
	return after(&requester->last, mtu);
}

bool rxf_requester_behind(const struct rxf_requester *requester)
{
	return rxf_psn_diff(requester->last.psn, requester->top.psn) < 0;
}

bool rxf_requester_full(const struct rxf_requester *requester, u32 mtu)
{
	return requester->started &&
	       rxf_psn_diff(rxf_requester_next(requester, mtu),
			    requester->unacked_psn) > RXF_RXE_PSN_WINDOW;
}

static enum rxf_psn_step classify(const struct rxf_requester *requester,
				  u32 psn, u32 mtu)
{
	s32 past_next = rxf_psn_diff(psn, rxf_requester_next(requester, mtu));

	if (!past_next)
		return RXF_PSN_NEXT;
	if (!mtu && past_next < 0 && rxf_psn_diff(psn, requester->last.psn) > 0)
		return RXF_PSN_NEXT;

	/* A retry starts inside rxe's window. Twice that leaves it room. */
	if (rxf_psn_diff(psn, after(&requester->top, mtu)) > 0 ||
	    rxf_psn_diff(requester->top.psn, psn) > 2 * RXF_RXE_PSN_WINDOW)
		return RXF_PSN_JUMP;

	/* A retry seldom starts at what has been acknowledged, or at the first. */
	if (rxf_psn_diff(psn, requester->unacked_psn) < 0 || !requester->settled)
		return RXF_PSN_RELAPSE;
	return RXF_PSN_REWIND;
}

static u8 shape_of(const struct rxf_roce *request)
{
	return request->opcode | (request->empty ? SHAPE_EMPTY : 0);
}

static u8 shape_at(const struct rxf_requester *requester, u32 psn)
{
	return requester->shapes[psn % RXF_PSN_HISTORY];
}

bool rxf_requester_is_tail(const struct rxf_requester *requester, u32 psn)
{
	switch (shape_at(requester, psn)) {
	case RXF_OP_SEND_LAST:
	case RXF_OP_SEND_LAST_IMM:
	case RXF_OP_SEND_LAST_INV:
	case RXF_OP_WRITE_LAST:
	case RXF_OP_WRITE_LAST_IMM:
		return true;
	default:
		return false;
	}
}

bool rxf_requester_is_shifted(const struct rxf_requester *requester,
			      const struct rxf_roce *request)
{
	u32 psn = request->psn;
	s32 behind = rxf_psn_diff(requester->top.psn, psn);

	if (!request->empty || behind < 0 || behind > RXF_RXE_PSN_WINDOW)
		return false;
	/* The retry before this one must have had that message in hand. */
	return requester->gone_back && rxf_psn_diff(psn, requester->back_psn) > 1 &&
	       rxf_requester_is_tail(requester, psn - 1) &&
	       shape_at(requester, psn) != shape_of(request);
}

static void follow_round(struct rxf_requester *requester,
			 const struct rxf_roce *request)
{
	if (rxf_psn_diff(requester->unacked_psn, requester->plain_psn) > 0)
		requester->rewound = false;
	else if (request->psn == requester->plain_psn &&
		 !rxf_roce_wants_result(request))
		requester->plain_psn = rxf_psn_add(request->psn, 1);
}

enum rxf_psn_step rxf_requester_issue(struct rxf_requester *requester,
				      const struct rxf_roce *request, u32 mtu)
{
	struct rxf_psn_mark mark = { request->psn, request->read_bytes };
	enum rxf_psn_step step = RXF_PSN_NEXT;

	if (requester->started)
		step = classify(requester, mark.psn, mtu);

	if (!requester->started || step == RXF_PSN_JUMP) {
		*requester = (struct rxf_requester){
			.top = mark,
			.unacked_psn = mark.psn,
			.origin_psn = mark.psn,
			.back_psn = rxf_psn_add(mark.psn, RXF_PSN_MASK),
			.started = true,
		};
	} else if (step != RXF_PSN_NEXT) {
		/* rxe has taken no response from here on, whatever was heard. */
		requester->unacked_psn = mark.psn;
		requester->result_psn = mark.psn;
		requester->back_psn = mark.psn;
		requester->plain_psn = mark.psn;
		/* After a relapse, an ACK that runs ahead may be an old connection's. */
		requester->rewound = step == RXF_PSN_REWIND;
		requester->retrying |= requester->cause != RXF_CAUSE_RNR;
		requester->settled = true;
		requester->gone_back = true;
		if (step == RXF_PSN_RELAPSE)
			requester->origin_psn = mark.psn;
	}

	if (requester->rewound)
		follow_round(requester, request);
	requester->shapes[mark.psn % RXF_PSN_HISTORY] = shape_of(request);
	requester->last = mark;
	if (rxf_psn_diff(mark.psn, requester->top.psn) >= 0)
		requester->top = mark;
	return step;
}

bool rxf_requester_may_heed(const struct rxf_requester *requester,
			    const struct rxf_roce *refusal, u32 mtu)
{
	s32 progress = rxf_psn_diff(refusal->psn, requester->unacked_psn);

	if (!requester->started || progress < 0 ||
	    rxf_psn_diff(refusal->psn, after(&requester->top, mtu)) >= 0)
		return false;
	/* rxe retries for a second NAK only after an answer has moved it on. */
	return refusal->kind == RXF_ROCE_RNR_NAK || progress || !requester->retrying;
}

bool rxf_requester_may_miss(const struct rxf_requester *requester, u32 psn, u32 mtu)
{
	/* As with a NAK, it goes back to one place only once. */
	return requester->started && psn != requester->back_psn &&
	       rxf_psn_diff(psn, rxf_requester_next(requester, mtu)) < 0;
}

/*
 * The ACK of a repeated request names the last PSN executed, and rxe mistakes it
 * in three ways. If that PSN is an atomic's, it completes the atomic without its
 * result. If a retry has not got that far, the next retry can start past the end
 * of its message. If it comes amid a READ's responses, rxe fails the next of them,
 * yet completes the READ as a success. Later responses say all that it says.
 */
static bool ack_is_obsolete(const struct rxf_requester *requester, u32 psn)
{
	u8 shape = shape_at(requester, psn);

	if (shape == RXF_OP_COMPARE_SWAP || shape == RXF_OP_FETCH_ADD ||
	    rxf_psn_diff(psn, requester->last.psn) > 0)
		return true;
	return requester->reading && rxf_psn_diff(psn, requester->result_psn) < 0;
}

bool rxf_requester_hear(struct rxf_requester *requester,
			const struct rxf_roce *response, u32 mtu)
{
	u32 unacked = rxf_psn_add(response->psn, 1);

	if (!requester->started)
		return true;
	/* rxe would let it complete every pending WRITE, whatever it answers. */
	if (rxf_psn_diff(unacked - rxf_roce_is_refusal(response),
			 after(&requester->top, mtu)) > 0)
		return false;
	requester->settled = true;

	switch (response->kind) {
	case RXF_ROCE_RESULT:
		if (!requester->reading ||
		    rxf_psn_diff(response->psn, requester->result_psn) > 0)
			requester->result_psn = response->psn;
		requester->reading = true;
		break;
	case RXF_ROCE_ACK:
		if (ack_is_obsolete(requester, response->psn))
			return false;
		/* An ACK may overtake a READ's last responses, by rxe's window at most. */
		if (rxf_psn_diff(response->psn, requester->result_psn) > 2 * RXF_RXE_PSN_WINDOW)
			requester->reading = false;
		break;
	case RXF_ROCE_NAK:
		requester->cause = RXF_CAUSE_NAK;
		unacked = response->psn;
		break;
	default:
		/* rxe goes back to its last ACK, which may be mid-message. */
		requester->cause = RXF_CAUSE_RNR;
		return true;
	}

	if (rxf_psn_diff(unacked, requester->unacked_psn) > 0) {
		requester->unacked_psn = unacked;
		requester->retrying = false;
	}
	return true;
}

bool rxf_requester_salvage(const struct rxf_requester *requester,
			   const struct rxf_roce *response, u32 mtu, u32 *psn)
{
	*psn = rxf_psn_add(requester->plain_psn, RXF_PSN_MASK);
	return response->kind == RXF_ROCE_ACK && requester->rewound &&
	       rxf_psn_diff(response->psn, after(&requester->top, mtu)) < 0 &&
	       rxf_psn_diff(response->psn, *psn) > 0 &&
	       rxf_psn_diff(*psn, requester->unacked_psn) >= 0;
}

enum rxf_psn_step rxf_responder_issue(struct rxf_responder *responder,
				      const struct rxf_roce *response)
{
	bool result = response->kind == RXF_ROCE_RESULT;
	bool refusal = rxf_roce_is_refusal(response);
	s32 advance = rxf_psn_diff(response->psn, responder->last_psn);
	bool first = !responder->started;

	/* An ACK goes back only to repeat the last one, after a READ. */
	if (response->kind == RXF_ROCE_ACK && !first && advance < 0 &&
	    !(responder->acked && response->psn == responder->acked_psn))
		return RXF_PSN_JUMP;
	if (response->kind == RXF_ROCE_ACK ||
	    (response->opcode == RXF_OP_ATOMIC_ACK && (first || advance > 0))) {
		responder->acked_psn = response->psn;
		responder->acked = true;
	}

	/* rxe moves its expected PSN only at the end of a READ. */
	if (!rxf_roce_continues(response)) {
		u32 executed = rxf_psn_add(response->psn, !refusal);

		if (!responder->executed ||
		    rxf_psn_diff(executed, responder->executed_psn) > 0)
			responder->executed_psn = executed;
		responder->executed = true;
	}
	responder->started = true;

	/* A NAK names a PSN that is still to be answered. */
	if (!refusal && (first || result || advance > 0))
		responder->last_psn = response->psn;
	else if (first)
		responder->last_psn = rxf_psn_add(response->psn, RXF_PSN_MASK);

	if (first || rxf_psn_diff(responder->last_psn, responder->top_psn) > 0)
		responder->top_psn = responder->last_psn;

	if (!first && (advance < 0 || (result && !advance)))
		return RXF_PSN_REWIND;
	return RXF_PSN_NEXT;
}
