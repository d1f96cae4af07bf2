// SPDX-License-Identifier: GPL-2.0
/*
 * A packet from rxe is first queued. Standard mode lets go of it as it leaves.
 * Extended mode sends copies, and retains it in the sender's ring until the
 * peer has it. Either way it counts against the port's memory limit.
 */
#include "held.h"

#include <linux/random.h>

#include "overdue.h"
#include "refusal.h"
#include "spare.h"

static enum rxf_lane lane_of(const struct sk_buff *skb)
{
	return rxf_lane_of(&RXF_TX_CB(skb)->roce);
}

static void charge(struct rxf_flow *flow, const struct sk_buff *skb,
		   enum rxf_lane lane)
{
	flow->held.count[lane]++;
	rxf_port_charge(flow->port, skb->truesize);
}

static void uncharge(struct rxf_flow *flow, const struct sk_buff *skb)
{
	flow->held.count[lane_of(skb)]--;
	rxf_port_charge(flow->port, -(s64)skb->truesize);
}

static void drop(struct rxf_flow *flow, struct sk_buff *skb)
{
	uncharge(flow, skb);
	rxf_count(flow->port, purged_packets);
	kfree_skb(skb);
}

static u64 born_ns(const struct sk_buff *skb)
{
	return skb ? RXF_TX_CB(skb)->born_ns : U64_MAX;
}

u64 rxf_held_oldest_ns(const struct rxf_flow *flow)
{
	const struct rxf_sender *sender = &flow->sender;
	u64 oldest_ns = born_ns(skb_peek(&flow->held.waiting));
	const struct sk_buff *skb;
	enum rxf_lane lane;

	if (!rxf_sender_empty(sender)) {
		skb = rxf_sender_slot(sender, sender->unacked)->packet;
		oldest_ns = min(oldest_ns, born_ns(skb));
	}
	for (lane = 0; lane < RXF_LANES; lane++) {
		skb = skb_peek(&flow->held.queue[lane]);
		oldest_ns = min(oldest_ns, born_ns(skb));
	}
	return oldest_ns;
}

void rxf_held_add(struct rxf_flow *flow, struct sk_buff *skb, bool returned)
{
	enum rxf_lane lane = lane_of(skb);

	charge(flow, skb, lane);
	if (returned)
		__skb_queue_head(&flow->held.queue[lane], skb);
	else
		__skb_queue_tail(&flow->held.queue[lane], skb);
}

void rxf_held_add_waiting(struct rxf_flow *flow, struct sk_buff *skb)
{
	charge(flow, skb, RXF_REQUESTS);
	__skb_queue_tail(&flow->held.waiting, skb);
}

void rxf_held_end_wait(struct rxf_flow *flow)
{
	__skb_queue_tail(&flow->held.queue[RXF_REQUESTS],
			 __skb_dequeue(&flow->held.waiting));
}

struct sk_buff *rxf_held_take(struct rxf_flow *flow, enum rxf_lane lane)
{
	struct sk_buff *skb = __skb_dequeue(&flow->held.queue[lane]);

	uncharge(flow, skb);
	return skb;
}

void rxf_held_reclaim(struct rxf_flow *flow)
{
	struct sk_buff *skb;
	s64 bytes = 0;

	while ((skb = rxf_sender_reclaim(&flow->sender))) {
		flow->held.count[lane_of(skb)]--;
		bytes += skb->truesize;
		rxf_spare_put(skb);
	}
	rxf_port_charge(flow->port, -bytes);
}

void rxf_held_purge(struct rxf_flow *flow, enum rxf_lane lane, u32 spared)
{
	struct sk_buff_head *queue = &flow->held.queue[lane];

	while (lane == RXF_REQUESTS && !skb_queue_empty(&flow->held.waiting))
		drop(flow, __skb_dequeue(&flow->held.waiting));
	while (skb_queue_len(queue) > spared)
		drop(flow, __skb_dequeue_tail(queue));
	flow->held.purges++;
}

static void give_up_retained(struct rxf_flow *flow, enum rxf_keep keep)
{
	struct sk_buff_head *responses = &flow->held.queue[RXF_RESPONSES];
	struct sk_buff_head requests;
	struct sk_buff *skb;

	__skb_queue_head_init(&requests);
	rxf_sender_abandon(&flow->sender);

	while ((skb = rxf_sender_reclaim(&flow->sender))) {
		bool last = flow->held.count[RXF_RESPONSES] == 1;
		u8 kind = RXF_TX_CB(skb)->roce.kind;

		if (kind == RXF_ROCE_REQUEST && keep == RXF_KEEP_REQUESTS)
			__skb_queue_tail(&requests, skb);
		else if (lane_of(skb) == RXF_RESPONSES && last &&
			 keep == RXF_KEEP_LAST_ACK)
			__skb_queue_tail(responses, skb);
		else
			drop(flow, skb);
	}
	skb_queue_splice(&requests, &flow->held.queue[RXF_REQUESTS]);
}

void rxf_held_new_epoch(struct rxf_visit *visit, enum rxf_keep keep)
{
	struct rxf_flow *flow = visit->flow;
	enum rxf_lane lane;

	give_up_retained(flow, keep);
	rxf_sender_start(&flow->sender, get_random_u32(),
			 rxf_flow_overhead(flow) + RXF_WIRE_DATA_LEN,
			 visit->now_ns);
	flow->mode.silent_ns = 0;
	for (lane = 0; lane < RXF_LANES; lane++)
		flow->retry.repeating[lane] = false;
}

void rxf_held_restart(struct rxf_visit *visit)
{
	struct rxf_flow *flow = visit->flow;

	rxf_count(visit->port, restarts);
	rxf_held_purge(flow, RXF_REQUESTS, 0);
	rxf_held_purge(flow, RXF_RESPONSES, 0);
	rxf_held_new_epoch(visit, RXF_KEEP_NOTHING);
	rxf_refusal_end(flow);
	rxf_overdue_end(flow);
	memset(&flow->retry, 0, sizeof(flow->retry));
	flow->retry.restarted = true;
	memset(&flow->meter, 0, sizeof(flow->meter));
	flow->watch.suspect = false;
	flow->watch.strikes = 0;
	flow->watch.closed_ns = 0;
}

void rxf_held_destroy(struct rxf_flow *flow)
{
	rxf_held_purge(flow, RXF_REQUESTS, 0);
	rxf_held_purge(flow, RXF_RESPONSES, 0);
	give_up_retained(flow, RXF_KEEP_NOTHING);
	rxf_sender_shrink(&flow->sender);
}
