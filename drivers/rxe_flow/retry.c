// SPDX-License-Identifier: GPL-2.0
/*
 * After a timeout or a NAK, rxe goes back and issues everything again: a round.
 * The round replaces what is still queued. Where it starts at a packet that is
 * still being repaired, and no NAK caused it, its copies of the retained packets
 * are suppressed; any other round passes whole, since rxe is then waiting for
 * something that the module believes delivered.
 *
 * A QP that was reset and reconnected at its old PSN looks like a round too. So
 * each packet of a round is compared with its retained twin, and nothing old
 * leaves until the QP has confirmed its PSNs. The peer, for its part, may resend
 * old responses until its lease runs out, after it has told the application that
 * it is ready. So what may be a new connection first waits those out, and ignores
 * them.
 */
#include "retry.h"

#include "answer.h"
#include "congestion.h"
#include "held.h"
#include "mode.h"
#include "overdue.h"
#include "reads.h"
#include "refusal.h"
#include "watch.h"

/* rxe records a request's PSN only after it has passed through the module. */
#define ISSUE_GRACE_NS NSEC_PER_MSEC

/* A piece of a READ is no twin: the whole is cut anew, and passes. */
static const struct sk_buff *find_twin(const struct rxf_flow *flow,
				       const struct rxf_roce *roce)
{
	const struct rxf_sender *sender = &flow->sender;
	u32 seq = sender->end;

	while (seq != sender->unacked) {
		const struct sk_buff *skb = rxf_sender_slot(sender, --seq)->packet;
		const struct rxf_roce *other = &RXF_TX_CB(skb)->roce;

		if (other->psn == roce->psn && other->kind == roce->kind)
			return RXF_TX_CB(skb)->narrowed ? NULL : skb;
	}
	return NULL;
}

/*
 * A stock requester cannot be told to ignore an old ACK in the middle of a READ
 * (see psn.c), so standard mode never cuts one short.
 */
static u32 rest_of_read(const struct rxf_flow *flow)
{
	const struct sk_buff *skb;
	u32 count = 0;

	if (flow->mode.extended)
		return 0;
	skb_queue_walk(&flow->held.queue[RXF_RESPONSES], skb) {
		u8 opcode = RXF_TX_CB(skb)->roce.opcode;

		if (opcode != RXF_OP_READ_MIDDLE && opcode != RXF_OP_READ_LAST)
			break;
		count++;
	}
	return count;
}

static void begin_round(struct rxf_visit *visit, const struct rxf_roce *roce,
			bool may_suppress)
{
	enum rxf_lane lane = rxf_lane_of(roce);
	struct rxf_flow *flow = visit->flow;
	struct rxf_retry *retry = &flow->retry;

	rxf_held_purge(flow, lane,
		       lane == RXF_RESPONSES ? rest_of_read(flow) : 0);
	retry->repeating[lane] = rxf_held_retained(flow, lane);
	retry->suppressing[lane] = may_suppress && find_twin(flow, roce);
	if (retry->repeating[lane])
		flow->watch.suspect = true;

	if (retry->suppressing[lane])
		rxf_count(visit->port, rxe_rounds_suppressed);
	else
		rxf_count(visit->port, rxe_rounds_passed);
}

static void quarantine(struct rxf_visit *visit)
{
	struct rxf_flow *flow = visit->flow;

	if (flow->mode.extended && flow->in.receiver.started)
		flow->retry.quarantine_ns = visit->now_ns + RXF_LEASE_NS +
					    rxf_rtt_probe_ns(&flow->sender.rtt, 0);
}

static void issue_request(struct rxf_visit *visit, const struct rxf_roce *roce)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_requester *requester = &flow->retry.requester;
	enum rxf_psn_cause cause = requester->cause;

	/* After a restart, a retry looks like a first request. */
	if (unlikely(!requester->started)) {
		rxf_refusal_end(flow);
		rxf_overdue_end(flow);
		rxf_reads_rewind(&flow->reading.reads, roce->psn);
	}

	switch (rxf_requester_issue(requester, roce, flow->watch.mtu)) {
	case RXF_PSN_JUMP:
		rxf_held_restart(visit);
		rxf_reads_end(flow);
		rxf_requester_issue(requester, roce, flow->watch.mtu);
		break;
	case RXF_PSN_RELAPSE:
		quarantine(visit);
		fallthrough;
	case RXF_PSN_REWIND:
		requester->cause = RXF_CAUSE_TIMEOUT;
		rxf_refusal_end(flow);
		rxf_overdue_rewind(visit, roce->psn);
		rxf_reads_rewind(&flow->reading.reads, roce->psn);
		rxf_mode_press(visit);
		begin_round(visit, roce, cause == RXF_CAUSE_TIMEOUT);
		if (!flow->mode.extended)
			rxf_congestion_rewind(visit, roce->psn, cause);
		break;
	case RXF_PSN_NEXT:
		break;
	}

	if (unlikely(flow->retry.restarted))
		quarantine(visit);
	flow->retry.restarted = false;
	flow->retry.issued_ns = visit->now_ns;
	if (unlikely(flow->overdue.until_ns))
		rxf_answer_repeat(visit, roce->psn);
}

/* Nothing brings rxe's PSNs back into step, and the peer would execute requests twice. */
static bool is_doomed(struct rxf_visit *visit, const struct rxf_roce *request)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_watch *watch = &flow->watch;

	if (likely(!watch->doomed)) {
		if (!rxf_requester_is_shifted(&flow->retry.requester, request))
			return false;
		rxf_count(visit->port, rxe_rounds_shifted);
		rxf_refusal_end(flow);
		watch->doomed = true;
		watch->condemned = false;
		rxf_watch_request(flow);
	}

	/* Packets can still be on their way here when the QP fails. */
	if (watch->condemned && request->psn != watch->doomed_psn)
		watch->doomed = false;
	watch->doomed_psn = rxf_psn_add(request->psn,
					rxf_psn_span(request->read_bytes,
						     watch->mtu ?: RXF_MIN_MTU));
	return watch->doomed;
}

static void issue_response(struct rxf_visit *visit, const struct rxf_roce *roce)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_responder *responder = &flow->retry.responder;
	enum rxf_psn_step step = rxf_responder_issue(responder, roce);

	if (likely(step == RXF_PSN_NEXT))
		return;

	if (step == RXF_PSN_JUMP && flow->held.count[RXF_RESPONSES]) {
		rxf_count(visit->port, restarts);
		rxf_held_purge(flow, RXF_RESPONSES, 0);
		rxf_held_new_epoch(visit, RXF_KEEP_REQUESTS);
	}

	if (roce->kind == RXF_ROCE_RESULT)
		begin_round(visit, roce, true);

	if (flow->held.count[RXF_RESPONSES]) {
		flow->watch.suspect = true;
	} else {
		/* With nothing to protect, this may as well be a new start. */
		memset(responder, 0, sizeof(*responder));
		rxf_responder_issue(responder, roce);
	}
}

/* Returns whether @skb, a packet of a round, need not be sent. */
static bool meet_twin(struct rxf_visit *visit, const struct sk_buff *skb)
{
	const struct rxf_roce *roce = &RXF_TX_CB(skb)->roce;
	enum rxf_lane lane = rxf_lane_of(roce);
	struct rxf_flow *flow = visit->flow;
	const struct sk_buff *twin = find_twin(flow, roce);

	if (!twin) {
		flow->retry.suppressing[lane] = false;
		return false;
	}
	if (rxf_roce_same(rxf_skb_payload(skb), rxf_skb_payload_len(skb),
			  rxf_skb_payload(twin), rxf_skb_payload_len(twin)))
		return flow->retry.suppressing[lane];

	/* What the round has queued so far is the new connection's. */
	rxf_count(visit->port, restarts);
	rxf_held_purge(flow, lane == RXF_REQUESTS ? RXF_RESPONSES : RXF_REQUESTS, 0);
	rxf_held_new_epoch(visit, RXF_KEEP_NOTHING);
	return false;
}

static bool round_is_over(const struct rxf_flow *flow, enum rxf_lane lane)
{
	const struct rxf_responder *responder = &flow->retry.responder;

	if (lane == RXF_REQUESTS)
		return !rxf_requester_behind(&flow->retry.requester);
	return !rxf_held_retained(flow, lane) ||
	       rxf_psn_diff(responder->last_psn, responder->top_psn) >= 0;
}

bool rxf_retry_admit(struct rxf_visit *visit, const struct sk_buff *skb)
{
	const struct rxf_roce *roce = &RXF_TX_CB(skb)->roce;
	enum rxf_lane lane = rxf_lane_of(roce);
	struct rxf_flow *flow = visit->flow;
	bool needless;

	if (lane == RXF_REQUESTS && is_doomed(visit, roce))
		return false;
	if (lane == RXF_RESPONSES)
		issue_response(visit, roce);
	else
		issue_request(visit, roce);
	if (likely(!flow->retry.repeating[lane]))
		return true;

	needless = meet_twin(visit, skb);
	if (round_is_over(flow, lane))
		flow->retry.repeating[lane] = false;
	return !needless;
}

static bool requests_agree(const struct rxf_flow *flow, u32 sq_psn,
			   u64 asked_ns)
{
	const struct rxf_retry *retry = &flow->retry;

	/* Some retained packets have yet to meet their twins. */
	if (retry->repeating[RXF_REQUESTS] &&
	    rxf_held_retained(flow, RXF_REQUESTS))
		return false;
	return retry->issued_ns + ISSUE_GRACE_NS > asked_ns ||
	       sq_psn == rxf_requester_next(&retry->requester, flow->watch.mtu);
}

bool rxf_retry_agrees(const struct rxf_flow *flow, u32 sq_psn, u32 rq_psn,
		      u64 asked_ns)
{
	const struct rxf_responder *responder = &flow->retry.responder;

	if (!rxf_flow_is_rc(flow))
		return true;
	if (flow->held.count[RXF_REQUESTS] &&
	    !requests_agree(flow, sq_psn, asked_ns))
		return false;
	return !flow->held.count[RXF_RESPONSES] || !responder->executed ||
	       rxf_psn_diff(rq_psn, responder->executed_psn) >= 0;
}
