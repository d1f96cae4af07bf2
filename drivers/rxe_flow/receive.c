// SPDX-License-Identifier: GPL-2.0
/*
 * Sorts what arrives on RoCEv2's port, after the firewall. Standard packets go
 * on to rxe as they are. Nothing here is trusted, and UDP has checked nothing
 * yet: not the length, not the checksum, not the IPsec policy.
 */
#include "receive.h"

#include <net/inet_ecn.h>
#include <net/xfrm.h>

#include "answer.h"
#include "batch.h"
#include "congestion.h"
#include "control.h"
#include "deliver.h"
#include "mode.h"
#include "pmtu.h"
#include "stray.h"
#include "watch.h"

/* Handing packets to rxe costs less in groups of this many. */
#define HANDOVER_PACKETS 32

/* The packets of one buffer, which for speed share one visit to their flow. */
struct arrival {
	struct rxf_port *port;
	struct rxf_visit visit; /* .flow is NULL while none is entered */
	bool stray; /* it has waited for its flow once already */
	bool news; /* for the sending half */
};

static __always_inline void leave_flow(struct arrival *arrival)
{
	if (arrival->visit.flow)
		rxf_flow_leave(&arrival->visit);
	arrival->visit.flow = NULL;
}

static bool change_flow(struct arrival *arrival, const struct sk_buff *skb,
			u32 qpn)
{
	struct rxf_flow *flow;

	leave_flow(arrival);
	flow = this_cpu_read(rxf_recent.in);
	if (!flow || flow->port != arrival->port || !qpn ||
	    READ_ONCE(flow->watch.qpn) != qpn)
		flow = xa_load(&arrival->port->flows_by_qpn, qpn);
	if (!flow || !rxf_skb_has_addrs(skb, true, &flow->key.addrs) ||
	    !rxf_flow_enter(&arrival->visit, flow))
		return false;
	this_cpu_write(rxf_recent.in, flow);
	rxf_watch_arrival(&arrival->visit);
	return true;
}

/* Enters the flow of the local QP @qpn, if @skb is from that QP's peer. */
static __always_inline bool enter_flow(struct arrival *arrival,
				       const struct sk_buff *skb, u32 qpn)
{
	const struct rxf_flow *flow = arrival->visit.flow;

	return (flow && flow->watch.qpn == qpn) || change_flow(arrival, skb, qpn);
}

/* Consumes @skb, for whose QP there is no flow, or none yet. */
static void no_flow(struct arrival *arrival, struct sk_buff *skb, u32 qpn)
{
	if (!arrival->stray && rxf_stray_adopt(arrival->port, skb, qpn))
		return;
	rxf_count(arrival->port, rx_unknown_flow);
	kfree_skb(skb);
}

/* Takes note of a packet with data, or of a knock. */
static __always_inline void note_arrival(struct rxf_visit *visit,
					 const struct sk_buff *skb, bool data)
{
	struct rxf_inbound *in = &visit->flow->in;
	u8 tos = rxf_skb_tos(skb);

	rxf_control_earn(visit, skb);
	if (data)
		in->dscp = RXF_DSCP_KNOWN | tos >> 2;
	if (INET_ECN_is_ce(tos)) {
		rxf_count(visit->port, np_ecn_marked_roce_packets);
		in->notify.marked = true;
	}
}

/* Learns from a standard packet. Returns false if rxe must not see it. */
static bool observe(struct arrival *arrival, struct sk_buff *skb,
		    const struct rxf_roce *roce)
{
	struct rxf_visit *visit = &arrival->visit;
	struct sk_buff *clone;

	if (!enter_flow(arrival, skb, roce->qpn)) {
		clone = skb_clone(skb, GFP_ATOMIC);
		if (clone) {
			rxf_skb_detach(clone);
			no_flow(arrival, clone, roce->qpn);
		}
		return true;
	}

	visit->flow->stats.rx_packets++;
	visit->flow->stats.rx_bytes += skb->len + ETH_HLEN;
	note_arrival(visit, skb, roce->kind != RXF_ROCE_CNP);
	if (roce->kind == RXF_ROCE_UC || !rxf_flow_is_rc(visit->flow))
		return true;

	/* A packet that rxe will drop is no reason to leave extended mode. */
	if (visit->flow->mode.extended && !rxf_skb_is_intact(skb))
		return true;

	rxf_mode_press(visit);
	if (roce->capable)
		rxf_mode_peer_capable(visit);
	else
		rxf_mode_peer_stock(visit);
	return rxf_lane_of(roce) != RXF_RESPONSES || rxf_answer_hear(visit, skb, roce);
}

static void receive_cnp(struct arrival *arrival, struct sk_buff *skb,
			const struct rxf_roce *roce)
{
	if (rxf_skb_payload_len(skb) != RXF_CNP_LEN || !rxf_skb_is_intact(skb))
		rxf_count(arrival->port, rx_malformed);
	else if (roce->capable) /* a knock; see pmtu.c */
		observe(arrival, skb, roce);
	else if (enter_flow(arrival, skb, roce->qpn))
		rxf_congestion_cnp(&arrival->visit);
	else
		rxf_count(arrival->port, rp_cnp_ignored);
	consume_skb(skb);
}

/*
 * A response is safe for rxe only in the order in which answer.c has heard it, and on
 * the way through UDP another CPU's could overtake. Returns whether @skb is consumed.
 */
static bool keep_in_order(struct arrival *arrival, struct sk_buff *skb,
			  const struct rxf_roce *roce)
{
	return arrival->visit.flow && !arrival->stray &&
	       rxf_lane_of(roce) == RXF_RESPONSES && rxf_flow_is_rc(arrival->visit.flow) &&
	       rxf_deliver_standard(&arrival->visit, skb);
}

/* Returns whether @skb is to go on to UDP. If not, it has been consumed. */
static bool receive_standard(struct arrival *arrival, struct sk_buff *skb)
{
	u32 len = rxf_skb_payload_len(skb);
	struct rxf_roce roce;

	if (ntohs(rxf_skb_udp(skb)->len) != len + sizeof(struct udphdr) ||
	    rxf_roce_parse(&roce, rxf_skb_payload(skb), len)) {
		rxf_count(arrival->port, rx_malformed);
		kfree_skb(skb);
		return false;
	}

	switch (roce.kind) {
	case RXF_ROCE_CNP:
		receive_cnp(arrival, skb, &roce);
		return false;
	case RXF_ROCE_UD:
	case RXF_ROCE_OTHER:
		return true;
	default:
		if (observe(arrival, skb, &roce))
			return !keep_in_order(arrival, skb, &roce);
		consume_skb(skb);
		return false;
	}
}

static void hear_peer(struct rxf_peer *peer)
{
	unsigned long now = jiffies;

	/* All of the peer's flows share this cache line. */
	if (READ_ONCE(peer->heard) != now)
		WRITE_ONCE(peer->heard, now);
}

/* A hello concerns the hosts, and counts only from one that a flow talks to. */
static void receive_hello(struct arrival *arrival, struct sk_buff *skb,
			  const struct rxf_wire *wire)
{
	struct rxf_addrs addrs;
	struct rxf_peer *peer;

	leave_flow(arrival);
	rxf_skb_addrs(skb, true, &addrs);
	peer = rxf_peer_find(arrival->port, &addrs);
	if (peer) {
		hear_peer(peer);
		rxf_mode_hello(peer, wire);
	} else {
		rxf_count(arrival->port, rx_unknown_flow);
	}
	consume_skb(skb);
}

/* Enters the flow of the private packet @skb, or else consumes the packet. */
static __always_inline bool enter_rc_flow(struct arrival *arrival,
					  struct sk_buff *skb, u32 qpn)
{
	if (enter_flow(arrival, skb, qpn) && rxf_flow_is_rc(arrival->visit.flow)) {
		hear_peer(arrival->visit.flow->peer);
		return likely(!READ_ONCE(arrival->visit.flow->watch.catching_up)) ||
		       arrival->stray ||
		       !rxf_stray_defer(arrival->visit.flow, skb, qpn);
	}
	no_flow(arrival, skb, qpn);
	return false;
}

/* The sender is told which packet it was. No byte of the stump goes further. */
static void receive_trimmed(struct arrival *arrival, struct sk_buff *skb)
{
	u32 len = rxf_skb_payload_len(skb);
	struct rxf_visit *visit = &arrival->visit;
	struct rxf_wire wire;

	if (rxf_wire_parse_trimmed(&wire, rxf_skb_payload(skb), len)) {
		rxf_count(arrival->port, rx_malformed);
		kfree_skb(skb);
		return;
	}
	if (!enter_rc_flow(arrival, skb, wire.qpn))
		return;

	rxf_count(arrival->port, rx_trimmed);
	rxf_control_earn(visit, skb);
	wire.opcode = RXF_WIRE_RETURNED;
	wire.qpn = visit->flow->key.qpn;
	rxf_control_answer(visit, &wire);
	consume_skb(skb);
}

static bool is_trimmed(struct rxf_port *port, const struct sk_buff *skb)
{
	const struct rxf_settings *settings = &rxf_port_config(port)->settings;

	return ntohs(rxf_skb_udp(skb)->len) >
		       rxf_skb_payload_len(skb) + sizeof(struct udphdr) ||
	       (settings->trim &&
		rxf_skb_tos(skb) >> 2 == settings->trimmed_dscp);
}

/* Returns the private header's length, or an error as rxf_wire_parse() does. */
static int parse_private(struct sk_buff *skb, struct rxf_wire *wire)
{
	u32 len = rxf_skb_payload_len(skb);
	int header_len;

	if (ntohs(rxf_skb_udp(skb)->len) != len + sizeof(struct udphdr))
		return -EINVAL;
	if (rxf_skb_checksum_fails(skb))
		return -EBADMSG;

	header_len = rxf_wire_parse(wire, rxf_skb_payload(skb), len);
	if (header_len < 0 || wire->opcode != RXF_WIRE_DATA)
		return header_len;

	len -= header_len;
	if (!len || len > RXF_ROCE_MAX_LEN ||
	    (len < RXF_ROCE_MIN_LEN && !(wire->flags & RXF_DATA_JOIN)))
		return -EINVAL;
	return header_len;
}

/* Consumes @skb, which is not trimmed. @wire is only room to work in. */
static void receive_whole(struct arrival *arrival, struct sk_buff *skb,
			  struct rxf_wire *wire)
{
	struct rxf_visit *visit = &arrival->visit;
	struct rxf_port *port = arrival->port;
	int header_len = parse_private(skb, wire);

	if (header_len < 0) {
		rxf_count(port, rx_malformed);
		if (header_len == -EBADMSG)
			rxf_count(port, rx_bad_checksum);
		kfree_skb(skb);
		return;
	}

	if (wire->opcode != RXF_WIRE_DATA && !arrival->stray)
		rxf_count(port, rx_control_packets);
	if (wire->opcode == RXF_WIRE_HELLO)
		return receive_hello(arrival, skb, wire);
	if (!enter_rc_flow(arrival, skb, wire->qpn))
		return;

	if (rxf_wire_has_feedback(wire)) {
		arrival->news = true;
		rxf_congestion_feedback(visit, &wire->feedback);
	} else if (wire->opcode == RXF_WIRE_RETURNED) {
		arrival->news = true;
		rxf_congestion_trimmed(visit, wire);
	}
	if (wire->opcode != RXF_WIRE_DATA)
		return consume_skb(skb);

	rxf_count(port, rx_extended_packets);
	note_arrival(visit, skb, true);
	if (unlikely(!visit->flow->mode.extended))
		rxf_mode_peer_capable(visit);
	rxf_deliver_data(visit, skb, wire, header_len);
}

/* Consumes @skb, a packet or a batch that has been detached. */
static void receive_private(struct arrival *arrival, struct sk_buff *skb)
{
	bool trimmed = is_trimmed(arrival->port, skb);
	struct sk_buff *packets = skb, *next;
	struct rxf_wire wire __uninitialized;

	if (skb_is_gso(skb))
		packets = rxf_batch_open(arrival->port, skb);

	skb_list_walk_safe(packets, skb, next) {
		skb_mark_not_on_list(skb);
		if (unlikely(trimmed))
			receive_trimmed(arrival, skb);
		else
			receive_whole(arrival, skb, &wire);
	}
}

static bool is_private(const struct sk_buff *skb)
{
	return rxf_skb_payload_len(skb) &&
	       rxf_wire_is_private(rxf_skb_payload(skb)[0]);
}

void rxf_receive_stray(struct rxf_port *port, struct sk_buff *skb)
{
	struct arrival arrival = { .port = port, .stray = true };
	u64 arrived_ns = RXF_RX_CB(skb)->arrived_ns;
	struct rxf_visit *visit = &arrival.visit;

	if (is_private(skb))
		receive_private(&arrival, skb);
	else if (receive_standard(&arrival, skb))
		consume_skb(skb);

	/* The sender is not to take this wait for a queue on the path. */
	if (visit->flow && visit->flow->in.receiver.arrival_ns == visit->now_ns)
		visit->flow->in.receiver.arrival_ns = arrived_ns;
	leave_flow(&arrival);
}

/*
 * Whether private packets have only added to the middle of a message. The timer
 * for feedback is running, and hands them over if nothing else does.
 */
static bool can_wait(const struct arrival *arrival)
{
	const struct rxf_visit *visit = &arrival->visit;
	const struct rxf_inbound *in;

	if (!visit->flow || arrival->news || visit->adapted || visit->settings->prio_pfc)
		return false;

	in = &visit->flow->in;
	return !in->pressing && skb_queue_len(&in->ready) < HANDOVER_PACKETS &&
	       skb_queue_empty(&in->control) && in->receiver.feedback_ns > visit->now_ns &&
	       in->receiver.feedback_ns >= visit->flow->timer_ns;
}

/* Makes every header linear and applies IPsec's policy. Counts a failure. */
static bool admit(struct rxf_port *port, struct sk_buff *skb, u8 family)
{
	u32 headers = rxf_skb_offset(skb) + RXF_WIRE_MAX_LEN;

	if (skb_is_gso(skb))
		headers = rxf_skb_offset(skb) + RXF_ROCE_PARSE_LEN;
	if (!pskb_may_pull(skb, min(headers, skb->len))) {
		rxf_count(port, alloc_failures);
		return false;
	}
	if (!xfrm_policy_check(NULL, XFRM_POLICY_IN, skb, family)) {
		rxf_count(port, rx_policy_drops);
		return false;
	}
	return true;
}

unsigned int rxf_receive_hook(void *priv, struct sk_buff *skb,
			      const struct nf_hook_state *state)
{
	struct arrival arrival = {};
	bool passes = false;
	u32 packets;
	u8 prio;

	if (!rxf_skb_is_roce(skb)) {
		rxf_pmtu_listen(skb, state);
		return NF_ACCEPT;
	}
	arrival.port = rxf_port_find(skb->dev);
	if (!arrival.port || !rxf_port_config(arrival.port)->settings.enable)
		return NF_ACCEPT;
	if (!admit(arrival.port, skb, state->pf))
		return NF_DROP;

	/* Bottom halves are on when a packet comes back from a user's queue. */
	local_bh_disable();
	prio = rxf_pfc_prio(arrival.port, rxf_skb_tos(skb) >> 2);
	packets = skb_shinfo(skb)->gso_segs ?: 1;
	rxf_pfc_count_rx(arrival.port, prio, packets,
			 packets * (ETH_HLEN + rxf_skb_offset(skb)) +
				 rxf_skb_payload_len(skb));

	if (is_private(skb)) {
		rxf_skb_detach(skb);
		receive_private(&arrival, skb);
		if (can_wait(&arrival))
			rxf_flow_unlock(&arrival.visit);
		else
			leave_flow(&arrival);
	} else {
		passes = receive_standard(&arrival, skb);
		leave_flow(&arrival);
	}

	if (passes) {
		rxf_count(arrival.port, rx_standard_packets);
		rxf_pfc_track(arrival.port, skb, prio);
	}
	local_bh_enable();
	return passes ? NF_ACCEPT : NF_STOLEN;
}
