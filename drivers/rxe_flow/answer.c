// SPDX-License-Identifier: GPL-2.0
/*
 * Takes each response past those who know how rxe could mistake it: roce/psn.c,
 * roce/read.c, refusal.c and overdue.c.
 */
#include "answer.h"

#include "congestion.h"
#include "overdue.h"
#include "reads.h"
#include "refusal.h"

/*
 * An ACK is cumulative, so with a lower PSN it says less, and is still true. Lowers
 * @ack as it does @skb.
 */
static bool salvage(struct rxf_flow *flow, struct sk_buff *skb, struct rxf_roce *ack)
{
	struct rxf_requester *requester = &flow->retry.requester;
	u32 psn;

	if (!rxf_requester_salvage(requester, ack, flow->watch.mtu, &psn) ||
	    !rxf_skb_is_intact(skb) || skb_ensure_writable(skb, skb->len))
		return false;
	ack->psn = psn;
	if (!rxf_requester_hear(requester, ack, flow->watch.mtu))
		return false;

	put_unaligned_be24(psn, rxf_skb_payload(skb) + RXF_BTH_PSN);
	rxf_skb_udp(skb)->check = 0;
	rxf_icrc_seal(skb->data, skb->len);
	return true;
}

static bool pass(struct rxf_visit *visit, struct sk_buff *skb, struct rxf_roce response)
{
	struct rxf_flow *flow = visit->flow;
	u32 unacked_psn = flow->retry.requester.unacked_psn;

	if ((rxf_roce_is_refusal(&response) && !rxf_refusal_hear(visit, skb, &response)) ||
	    rxf_reads_displaced(&flow->reading.reads, &response) ||
	    !rxf_requester_hear(&flow->retry.requester, &response, flow->watch.mtu)) {
		rxf_count(visit->port, rx_obsolete_responses);
		if (!salvage(flow, skb, &response))
			return false;
	} else {
		rxf_refusal_infer(visit, skb, &response);
		rxf_reads_response(flow, skb, &response);
	}
	rxf_overdue_hear(visit, skb, &response, unacked_psn);
	return true;
}

bool rxf_answer_hear(struct rxf_visit *visit, struct sk_buff *skb,
		     const struct rxf_roce *response)
{
	struct rxf_flow *flow = visit->flow;

	if (visit->now_ns < flow->retry.quarantine_ns || flow->watch.doomed) {
		rxf_count(visit->port, rx_obsolete_responses);
		return false;
	}

	/* Even what rxe must not see shows that a request has left the network. */
	if (!flow->mode.extended)
		rxf_congestion_response(visit, response);
	return !rxf_refusal_defer(visit, skb, response) && pass(visit, skb, *response);
}

/* Consumes @skb, which has been heard before. */
static void offer(struct rxf_visit *visit, struct sk_buff *skb, bool may_defer)
{
	struct rxf_inbound *in = &visit->flow->in;
	struct rxf_roce response;

	if (rxf_roce_parse(&response, rxf_skb_payload(skb), rxf_skb_payload_len(skb)) ||
	    (may_defer && rxf_refusal_defer(visit, skb, &response)) ||
	    !pass(visit, skb, response)) {
		consume_skb(skb);
		return;
	}
	__skb_queue_tail(&in->ready, skb);
	in->pressing = true;
}

void rxf_answer_release(struct rxf_visit *visit)
{
	struct sk_buff *skb;

	while ((skb = rxf_refusal_release(visit)))
		offer(visit, skb, false);
}

void rxf_answer_repeat(struct rxf_visit *visit, u32 psn)
{
	struct sk_buff *skb = rxf_overdue_issue(visit->flow, psn);

	if (skb)
		offer(visit, skb, true);
}
