// SPDX-License-Identifier: GPL-2.0
/*
 * A NAK or an RNR NAK makes rxe retry, and so does an answer that overtakes the
 * result of a READ or an atomic. The answers behind it stay in rxe's queue until
 * then. rxe reads one for each packet that it issues, so they run ahead of the
 * retry, out of reach of the filter in roce/psn.c.
 *
 * They wait here instead. The retry draws fresh answers, so they are dropped when
 * it begins. Whether rxe heeds a refusal cannot always be told, nor when its task
 * will run. If it does not, its timeout brings the retry, or else they go on.
 */
#include "refusal.h"

/* Well past the longest wait that an RNR NAK can ask for, which is 655 ms. */
#define PATIENCE_NS NSEC_PER_SEC
/* ACKs are cumulative, and rxe asks again for the results that it lacks. */
#define MAX_DEFERRED 4

/* A responder that has failed says why only once. */
static bool is_fatal(const struct sk_buff *skb, const struct rxf_roce *response)
{
	return response->kind == RXF_ROCE_NAK &&
	       rxf_skb_payload(skb)[RXF_BTH_LEN] != RXF_SYNDROME_SEQUENCE;
}

/*
 * The packet after one that was not received for want of a buffer draws a NAK.
 * That asks for the same retry again, and two rounds answer on top of each other.
 */
static bool is_echo(const struct rxf_refusal *refusal, const struct rxf_roce *response)
{
	return response->kind == RXF_ROCE_NAK && refusal->unready &&
	       response->psn == refusal->unready_psn;
}

bool rxf_refusal_hear(struct rxf_visit *visit, struct sk_buff *skb,
		      const struct rxf_roce *response)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_refusal *refusal = &flow->refusal;

	if (is_fatal(skb, response) || !rxf_skb_is_intact(skb))
		return true;
	if (is_echo(refusal, response)) {
		refusal->unready = false;
		return false;
	}

	refusal->unready = response->kind == RXF_ROCE_RNR_NAK;
	refusal->unready_psn = response->psn;
	if (rxf_requester_may_heed(&flow->retry.requester, response, flow->watch.mtu))
		refusal->until_ns = visit->now_ns + PATIENCE_NS;
	return true;
}

void rxf_refusal_infer(struct rxf_visit *visit, struct sk_buff *skb,
		       const struct rxf_roce *response)
{
	struct rxf_flow *flow = visit->flow;
	u32 due_psn;

	if (rxf_reads_overtaken(&flow->reading.reads, response, &due_psn) &&
	    rxf_requester_may_miss(&flow->retry.requester, due_psn, flow->watch.mtu) &&
	    rxf_skb_is_intact(skb))
		flow->refusal.until_ns = visit->now_ns + PATIENCE_NS;
}

static struct sk_buff *take(struct rxf_flow *flow)
{
	struct sk_buff *skb = __skb_dequeue(&flow->refusal.deferred);

	rxf_port_charge(flow->port, -(s64)skb->truesize);
	return skb;
}

static void drop_oldest(struct rxf_flow *flow)
{
	rxf_count(flow->port, rx_obsolete_responses);
	consume_skb(take(flow));
}

bool rxf_refusal_defer(struct rxf_visit *visit, struct sk_buff *skb,
		       const struct rxf_roce *response)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_refusal *refusal = &flow->refusal;

	/* Those that are due but still here must not be overtaken. */
	if (visit->now_ns >= refusal->until_ns && skb_queue_empty(&refusal->deferred))
		return false;
	if (is_fatal(skb, response) || !rxf_skb_is_intact(skb))
		return false;

	skb = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb) {
		rxf_count(flow->port, alloc_failures);
		return true;
	}
	if (skb_queue_len(&refusal->deferred) == MAX_DEFERRED)
		drop_oldest(flow);

	rxf_skb_detach(skb);
	rxf_port_charge(flow->port, skb->truesize);
	__skb_queue_tail(&refusal->deferred, skb);
	rxf_flow_wake_at(flow, refusal->until_ns);
	return true;
}

struct sk_buff *rxf_refusal_release(struct rxf_visit *visit)
{
	struct rxf_flow *flow = visit->flow;

	if (skb_queue_empty(&flow->refusal.deferred))
		return NULL;
	if (visit->now_ns >= flow->refusal.until_ns)
		return take(flow);
	rxf_flow_wake_at(flow, flow->refusal.until_ns);
	return NULL;
}

void rxf_refusal_end(struct rxf_flow *flow)
{
	while (!skb_queue_empty(&flow->refusal.deferred))
		drop_oldest(flow);
	flow->refusal.until_ns = 0;
}
