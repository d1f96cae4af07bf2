// SPDX-License-Identifier: GPL-2.0
/* UD packets. A QP has a flow for each address and DSCP that it sends to, until that is idle. */
#include <linux/rhashtable.h>

#include "state.h"

#define MAX_MTU 4096

struct datagram_key {
	struct rxf_addrs addrs;
	u32 qpn : 24;
	u32 dscp : 8;
};

struct datagrams {
	struct datagram_key key;
	struct rhash_head hash_node;
	struct rxf_flow *flow;

	/* Under the flow's lock. */
	struct sk_buff_head queue;
	bool idle; /* at the last look, and since */
};

static_assert(sizeof(struct datagrams) <= RXF_FLOW_PRIV_SIZE);

static const struct rhashtable_params datagram_table = {
	.key_offset = offsetof(struct datagrams, key),
	.key_len = sizeof(struct datagram_key),
	.head_offset = offsetof(struct datagrams, hash_node),
	.automatic_shrinking = true,
};

int rxf_datagrams_init(struct rxf_flows *flows)
{
	return rhashtable_init(&flows->datagrams, &datagram_table);
}

void rxf_flow_purge(struct rxf_ctx *ctx, struct sk_buff_head *queue)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(queue))) {
		rxf_charge(ctx, -(s64)skb->truesize);
		rxf_count(ctx->port, purged_packets);
		kfree_skb(skb);
	}
}
EXPORT_SYMBOL_GPL(rxf_flow_purge);

bool rxf_flow_has_expired(struct rxf_ctx *ctx, const struct sk_buff_head *queue)
{
	const struct sk_buff *skb = skb_peek(queue);
	u64 expiry_ns;

	if (!skb)
		return false;
	expiry_ns = RXF_TX_CB(skb)->issued_ns + RXF_UNRELIABLE_LIFETIME_NS;
	if (ctx->now_ns < expiry_ns)
		rxf_flow_set_timer(ctx, expiry_ns);
	return ctx->now_ns >= expiry_ns;
}

static void init(struct rxf_ctx *ctx, struct rxf_flow *flow, void *key)
{
	struct datagrams *datagrams = ctx->priv;

	datagrams->key = *(const struct datagram_key *)key;
	datagrams->flow = flow;
	__skb_queue_head_init(&datagrams->queue);
	/* If this fails, the flow serves one packet and is closed for being idle. */
	rhashtable_insert_fast(&ctx->port->flows->datagrams, &datagrams->hash_node, datagram_table);
}

static struct sk_buff *peek(struct rxf_ctx *ctx, enum rxf_lane lane)
{
	const struct datagrams *datagrams = ctx->priv;

	return skb_peek(&datagrams->queue);
}

static void take(struct rxf_ctx *ctx, enum rxf_lane lane, bool ack_request)
{
	struct datagrams *datagrams = ctx->priv;

	__skb_dequeue(&datagrams->queue);
	ctx->conn->backlog[RXF_REQUESTS].packets--;
}

static void purge(struct rxf_ctx *ctx)
{
	struct datagrams *datagrams = ctx->priv;

	rxf_flow_purge(ctx, &datagrams->queue);
	ctx->conn->backlog[RXF_REQUESTS].packets = 0;
}

static void timer(struct rxf_ctx *ctx)
{
	const struct datagrams *datagrams = ctx->priv;

	if (rxf_flow_has_expired(ctx, &datagrams->queue))
		purge(ctx);
}

static void destroy(struct rxf_ctx *ctx)
{
	struct datagrams *datagrams = ctx->priv;

	purge(ctx);
	rhashtable_remove_fast(&ctx->port->flows->datagrams, &datagrams->hash_node, datagram_table);
}

/* Nothing arrives for such a flow, and it never changes its mode. */
static const struct rxf_flow_ops datagram_ops = {
	.init = init,
	.source = { .peek = peek, .take = take },
	.timer = timer,
	.destroy = destroy,
};

static struct rxf_flow *flow_for(struct rxf_port *port, const struct sk_buff *skb, u32 qpn)
{
	struct datagram_key key = { .qpn = qpn, .dscp = rxf_skb_tos(skb) >> 2 };
	struct rxf_flow_attr attr = {
		.local_qpn = qpn, .mtu = MAX_MTU, .type = RXE_FLOW_QP_TYPE_UD
	};
	struct datagrams *datagrams;

	rxf_skb_addrs(skb, false, &key.addrs);
	datagrams = rhashtable_lookup(&port->flows->datagrams, &key, datagram_table);
	if (datagrams)
		return datagrams->flow;
	attr.addrs = key.addrs;
	return rxf_flow_create(port, &datagram_ops, &attr, &key);
}

bool rxf_datagram_queue(struct rxf_port *port, struct sk_buff *skb, const struct rxf_roce *roce)
{
	struct datagrams *datagrams;
	struct rxf_flow *flow;
	struct rxf_ctx ctx;

	if (roce->qpn == RXF_QPN_MULTICAST || !rxf_port_config(port)->settings.enable)
		return false;
	flow = flow_for(port, skb, roce->source_qpn);
	if (!flow || !rxf_flow_lock(&ctx, flow))
		return false;

	rxf_peer_check_route(ctx.conn->peer);
	ctx.conn->tos = rxf_skb_tos(skb);
	*RXF_TX_CB(skb) = (struct rxf_tx_cb){ ctx.now_ns, *roce };
	skb->tstamp = 0;
	skb_dst_drop(skb);

	datagrams = ctx.priv;
	datagrams->idle = false;
	__skb_queue_tail(&datagrams->queue, skb);
	ctx.conn->backlog[RXF_REQUESTS].packets++;
	rxf_charge(&ctx, skb->truesize);
	rxf_flow_set_timer(&ctx, ctx.now_ns + RXF_UNRELIABLE_LIFETIME_NS);
	rxf_flow_run(&ctx);
	return true;
}

void rxf_datagram_send(struct rxf_port *port, struct sk_buff *skb)
{
	struct rxf_roce roce;

	rxf_roce_parse(&roce, rxf_skb_payload(skb), rxf_skb_payload_len(skb));
	if (!rxf_datagram_queue(port, skb, &roce))
		rxf_xmit_without_peer(port, skb);
}
EXPORT_SYMBOL_GPL(rxf_datagram_send);

/* Locks the next UD flow. Needs RCU and bottom halves off. */
static bool lock_next(struct rxf_ctx *ctx, struct rxf_flows *flows, unsigned long *id)
{
	struct rxf_flow *flow;

	while ((flow = xa_find_after(&flows->by_id, id, ULONG_MAX, XA_PRESENT)))
		if (flow->ops == &datagram_ops && rxf_flow_lock(ctx, flow))
			return true;
	return false;
}

/* Calls @judge under the lock of each UD flow, and closes the flow if it returns true. */
static void walk(struct rxf_flows *flows, bool (*judge)(struct rxf_ctx *ctx, int arg), int arg)
{
	unsigned long id = 0;
	struct rxf_ctx ctx;
	bool found, ends;

	do {
		rcu_read_lock();
		local_bh_disable();
		found = lock_next(&ctx, flows, &id);
		ends = found && judge(&ctx, arg);
		if (found)
			rxf_flow_unlock_later(&ctx);
		local_bh_enable();
		rcu_read_unlock();
		if (ends)
			rxf_flow_close(rxf_flow_of(&ctx));
		cond_resched();
	} while (found);
}

static bool stays_idle(struct rxf_ctx *ctx, int all)
{
	struct datagrams *datagrams = ctx->priv;
	bool was_idle = datagrams->idle;

	datagrams->idle = skb_queue_empty(&datagrams->queue);
	return all || was_idle;
}

void rxf_datagrams_reap(struct rxf_flows *flows, bool all)
{
	walk(flows, stays_idle, all);
}

static bool purge_for(struct rxf_ctx *ctx, int ifindex)
{
	if (!ifindex || ctx->conn->peer->addrs.ifindex == ifindex)
		purge(ctx);
	return false;
}

void rxf_flows_link_down(struct rxf_port *port, int ifindex)
{
	walk(port->flows, purge_for, ifindex);
}
