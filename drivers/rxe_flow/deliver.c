// SPDX-License-Identifier: GPL-2.0
#include "deliver.h"

#include <net/inet_ecn.h>

#include "answer.h"
#include "congestion.h"
#include "watch.h"

/* By then the sender has probed often, fallen back, or been paused for long. */
#define GAP_LIFETIME_NS (250 * NSEC_PER_MSEC)
/* Only a flood on several CPUs outruns the one that delivers. */
#define MAX_READY (2 * RXF_WINDOW_PACKETS)

/* Takes the private header out, and puts back what the ICRC covered. */
static int restore(struct sk_buff *skb, const struct rxf_wire *wire,
		   u32 header_len)
{
	bool v4 = rxf_skb_is_v4(skb);
	struct udphdr *udp;
	const u8 *headers;

	/* rxe would make it linear in any case. */
	if (skb_linearize_cow(skb))
		return -ENOMEM;

	RXF_RX_CB(skb)->piece = wire->flags & (RXF_DATA_MORE | RXF_DATA_JOIN);
	headers = skb->data;
	__skb_pull(skb, rxf_skb_offset(skb) + header_len);
	udp = rxf_skb_push_headers(skb, headers, v4);
	udp->source = htons(wire->data.source_port);
	udp->check = 0;
	if (v4) {
		ip_hdr(skb)->id = htons(wire->data.ip_id);
		ip_hdr(skb)->frag_off = htons(IP_DF);
	}
	return 0;
}

static void drop_pieces(struct rxf_inbound *in)
{
	kfree_skb(in->joining);
	in->joining = NULL;
}

/* Consumes a piece. Returns the whole packet once its last piece has come. */
static struct sk_buff *join(struct rxf_visit *visit, struct sk_buff *skb)
{
	struct rxf_inbound *in = &visit->flow->in;
	u32 len = rxf_skb_payload_len(skb);
	u8 piece = RXF_RX_CB(skb)->piece;
	struct sk_buff *whole;

	if (!(piece & RXF_DATA_JOIN)) {
		drop_pieces(in);
		if (skb_tailroom(skb) >= RXF_ROCE_MAX_LEN - len)
			in->joining = skb_get(skb);
		else
			in->joining = skb_copy_expand(skb, skb_headroom(skb),
						      RXF_ROCE_MAX_LEN - len,
						      GFP_ATOMIC | __GFP_NOWARN);
		if (!in->joining)
			rxf_count(visit->port, alloc_failures);
	} else if (in->joining &&
		   rxf_skb_payload_len(in->joining) + len <= RXF_ROCE_MAX_LEN) {
		skb_put_data(in->joining, rxf_skb_payload(skb), len);
	} else {
		rxf_count(visit->port, rx_malformed);
		drop_pieces(in);
	}
	consume_skb(skb);

	whole = in->joining;
	if (!whole || (piece & RXF_DATA_MORE))
		return NULL;
	in->joining = NULL;
	skb_trim(whole, whole->len - rxf_skb_payload_len(whole) % 4);
	return whole;
}

/* Consumes the packet that is next in order. */
static void make_ready(struct rxf_visit *visit, struct sk_buff *skb)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_roce roce;

	if (RXF_RX_CB(skb)->piece)
		skb = join(visit, skb);
	if (!skb)
		return;

	rxf_skb_set_lengths(skb);
	if (rxf_roce_parse(&roce, rxf_skb_payload(skb), rxf_skb_payload_len(skb)) ||
	    !rxf_roce_is_rc(&roce) || roce.qpn != flow->watch.qpn) {
		rxf_count(visit->port, rx_malformed);
		kfree_skb(skb);
	} else if (roce.kind != RXF_ROCE_REQUEST &&
		   !rxf_answer_hear(visit, skb, &roce)) {
		consume_skb(skb);
	} else {
		flow->in.pressing |= !rxf_roce_is_middle(&roce) || roce.ack_request;
		__skb_queue_tail(&flow->in.ready, skb);
	}
}

static void discard_held(struct rxf_flow *flow)
{
	struct sk_buff *skb;

	while ((skb = rxf_receiver_discard(&flow->in.receiver))) {
		rxf_port_charge(flow->port, -(s64)skb->truesize);
		kfree_skb(skb);
	}
}

static bool enter_epoch(struct rxf_visit *visit, const struct rxf_data *data)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_receiver *receiver = &flow->in.receiver;

	switch (rxf_receiver_epoch(receiver, data, visit->now_ns)) {
	case RXF_EPOCH_STALE:
		rxf_count(visit->port, rx_stale);
		return false;
	case RXF_EPOCH_NEW:
		/* The local QP may have been connected to another just now. */
		if (receiver->started)
			rxf_watch_request(flow);
		discard_held(flow);
		drop_pieces(&flow->in);
		rxf_receiver_start(receiver, data);
		return true;
	default:
		return true;
	}
}

static void note_share(struct rxf_visit *visit, const struct rxf_wire *wire,
		       u32 bytes)
{
	struct rxf_cc_env env = rxf_congestion_env(visit);
	struct rxf_port *port = visit->port;

	spin_lock(&port->share_lock);
	rxf_rcc_share_arrival(&port->share, &visit->flow->in.member, &env, bytes,
			      wire->flags & RXF_DATA_BACKLOG);
	spin_unlock(&port->share_lock);
}

/* Returns whether @skb has been kept. */
static bool put_in_order(struct rxf_visit *visit, struct sk_buff *skb,
			 const struct rxf_wire *wire)
{
	struct rxf_receiver *receiver = &visit->flow->in.receiver;
	struct rxf_port *port = visit->port;
	bool holdable = wire->data.seq == receiver->next ||
			!rxf_port_is_full(port, visit->settings);

	switch (rxf_receiver_accept(receiver, wire, holdable ? skb : NULL,
				    INET_ECN_is_ce(rxf_skb_tos(skb)),
				    visit->now_ns)) {
	case RXF_ARRIVAL_NEXT:
		make_ready(visit, skb);
		while ((skb = rxf_receiver_pop(receiver))) {
			rxf_port_charge(port, -(s64)skb->truesize);
			make_ready(visit, skb);
		}
		return true;
	case RXF_ARRIVAL_HELD:
		rxf_port_charge(port, skb->truesize);
		rxf_count(port, rx_out_of_order);
		return true;
	case RXF_ARRIVAL_DUPLICATE:
		rxf_count(port, rx_duplicates);
		break;
	case RXF_ARRIVAL_BEYOND_WINDOW:
		rxf_count(port, rx_beyond_window);
		break;
	case RXF_ARRIVAL_NO_ROOM:
		if (holdable)
			rxf_count(port, alloc_failures);
		break;
	}
	return false;
}

void rxf_deliver_data(struct rxf_visit *visit, struct sk_buff *skb,
		      const struct rxf_wire *wire, u32 header_len)
{
	struct rxf_flow *flow = visit->flow;
	u32 bytes = skb->len + ETH_HLEN;

	if (!enter_epoch(visit, &wire->data))
		goto drop;
	if (skb_queue_len(&flow->in.ready) >= MAX_READY) {
		rxf_count(visit->port, memory_limit_hits);
		goto drop;
	}
	if (restore(skb, wire, header_len)) {
		rxf_count(visit->port, alloc_failures);
		goto drop;
	}

	flow->stats.rx_packets++;
	flow->stats.rx_bytes += bytes;
	if (wire->flags & RXF_DATA_SHARE)
		note_share(visit, wire, bytes);
	if (put_in_order(visit, skb, wire))
		return;
drop:
	kfree_skb(skb);
}

bool rxf_deliver_standard(struct rxf_visit *visit, struct sk_buff *skb)
{
	struct sk_buff_head *ready = &visit->flow->in.ready;

	/* UDP is to take the first apart, and to count the second. */
	if (skb_is_gso(skb) || rxf_skb_checksum_fails(skb) || skb_queue_len(ready) >= MAX_READY)
		return false;

	rxf_count(visit->port, rx_standard_packets);
	rxf_skb_detach(skb);
	__skb_queue_tail(ready, skb);
	return true;
}

u64 rxf_deliver_expire(struct rxf_visit *visit)
{
	const struct rxf_receiver *receiver = &visit->flow->in.receiver;
	u64 expiry_ns = receiver->arrival_ns + GAP_LIFETIME_NS;

	if (!receiver->held_count)
		return U64_MAX;
	if (visit->now_ns < expiry_ns)
		return expiry_ns;

	rxf_count(visit->port, rx_hole_timeouts);
	discard_held(visit->flow);
	return U64_MAX;
}

void rxf_deliver_destroy(struct rxf_flow *flow)
{
	discard_held(flow);
	drop_pieces(&flow->in);
	rxf_receiver_shrink(&flow->in.receiver);
	__skb_queue_purge(&flow->in.ready);
	__skb_queue_purge(&flow->in.control);
}
