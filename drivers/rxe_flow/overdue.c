// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing announces a timeout, so an ACK can pass the filter in roce/psn.c after
 * rxe has resolved to retry. rxe then reads it while issuing the message again, and
 * moves on without completing that. The same ACK puts it right, once the retry has
 * got that far. Without it, a second timeout would shift every PSN.
 *
 * A reconnected QP also goes back behind an ACK, and must not be shown that again.
 * So only a retry of what had long been unanswered counts, and never one of the
 * connection's first request.
 */
#include "overdue.h"

/* How long rxe's task may take over the first packet of its retry. */
#define PATIENCE_NS NSEC_PER_SEC

void rxf_overdue_end(struct rxf_flow *flow)
{
	struct rxf_overdue *overdue = &flow->overdue;

	consume_skb(overdue->ack);
	*overdue = (struct rxf_overdue){ .heard_ns = overdue->heard_ns };
}

static void keep(struct rxf_flow *flow, const struct sk_buff *skb, u32 psn)
{
	/* A clone could pin a whole batch. */
	struct sk_buff *ack = skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN);

	if (!ack) {
		rxf_count(flow->port, alloc_failures);
		return;
	}
	rxf_skb_detach(ack);
	consume_skb(flow->overdue.ack);
	flow->overdue.ack = ack;
	flow->overdue.ack_psn = psn;
}

void rxf_overdue_hear(struct rxf_visit *visit, struct sk_buff *skb,
		      const struct rxf_roce *response, u32 from_psn)
{
	struct rxf_flow *flow = visit->flow;
	const struct rxf_requester *requester = &flow->retry.requester;
	struct rxf_overdue *overdue = &flow->overdue;
	u64 quiet_since_ns = max(overdue->heard_ns, flow->retry.issued_ns);

	overdue->heard_ns = visit->now_ns;
	if (visit->now_ns >= overdue->until_ns) {
		/* Half, since rxe rounds its timeout down to whole ticks. */
		if (likely(visit->now_ns < quiet_since_ns + flow->watch.ack_timeout_ns / 2) ||
		    !requester->started || from_psn == requester->origin_psn)
			return;
		rxf_overdue_end(flow);
		overdue->from_psn = from_psn;
		overdue->until_ns = visit->now_ns + PATIENCE_NS;
	}

	if (!overdue->owed && response->kind == RXF_ROCE_ACK &&
	    rxf_requester_is_tail(requester, response->psn) && rxf_skb_is_intact(skb))
		keep(flow, skb, response->psn);
}

void rxf_overdue_rewind(struct rxf_visit *visit, u32 psn)
{
	struct rxf_overdue *overdue = &visit->flow->overdue;

	overdue->owed = overdue->ack && visit->now_ns < overdue->until_ns &&
			rxf_psn_diff(psn, overdue->from_psn) >= 0 &&
			rxf_psn_diff(psn, overdue->ack_psn) < 0;
}

struct sk_buff *rxf_overdue_issue(struct rxf_flow *flow, u32 psn)
{
	struct rxf_overdue *overdue = &flow->overdue;
	struct sk_buff *ack = NULL;

	if (overdue->owed) {
		if (rxf_psn_diff(psn, overdue->ack_psn) < 0)
			return NULL;
		swap(ack, overdue->ack);
	}
	rxf_overdue_end(flow);
	return ack;
}
