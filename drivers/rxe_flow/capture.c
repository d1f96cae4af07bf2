// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the packets that rxe sends. Any verdict but "accepted" or "stolen"
 * would put the QP in error, so whatever cannot be taken goes on untouched.
 */
#include "capture.h"

#include <net/inet_sock.h>

#include "held.h"
#include "pmtu.h"
#include "reads.h"
#include "retry.h"
#include "watch.h"

/* Each QP has a kernel socket that is never bound, and AF_INET even for IPv6. */
static bool is_from_rxe(struct sk_buff *skb)
{
	const struct sock *sk = skb->sk;

	return sk && sk_fullsock(sk) && sk->sk_kern_sock &&
	       sk->sk_protocol == IPPROTO_UDP && !sk->sk_num && skb->dev &&
	       !RXF_RELEASED(skb) && !skb_is_nonlinear(skb) &&
	       !skb_cloned(skb) && rxf_skb_is_roce(skb);
}

/*
 * Fills in @key, but for its addresses. Returns the type of QP that sent @skb, or
 * -1 if it is to be left alone.
 */
static int make_key(const struct sk_buff *skb, const struct rxf_roce *roce,
		    struct rxf_flow_key *key)
{
	key->qpn = roce->qpn;
	if (roce->qpn == RXF_QPN_MULTICAST)
		return -1;
	if (rxf_roce_is_rc(roce))
		return RXE_FLOW_QP_TYPE_RC;

	if (roce->kind == RXF_ROCE_UD) {
		key->qpn = RXF_KEY_UD | roce->source_qpn |
			   (rxf_skb_tos(skb) >> 2) << RXF_KEY_DSCP_SHIFT;
		return RXE_FLOW_QP_TYPE_UD;
	}
	key->qpn |= RXF_KEY_UC;
	return roce->kind == RXF_ROCE_UC ? RXE_FLOW_QP_TYPE_UC : -1;
}

static bool enter_flow(struct rxf_visit *visit, const struct sk_buff *skb,
		       const struct rxf_roce *roce)
{
	struct rxf_flow_key key __uninitialized;
	int type = make_key(skb, roce, &key);
	struct rxf_flow *flow;
	struct rxf_port *port;

	if (type < 0)
		return false;
	flow = this_cpu_read(rxf_recent.out);
	if (flow && flow->key.qpn == key.qpn &&
	    rxf_skb_has_addrs(skb, false, &flow->key.addrs) &&
	    net_eq(flow->port->net, dev_net(skb->dev)) &&
	    !READ_ONCE(flow->port->leaving) && rxf_flow_enter(visit, flow))
		return true;

	port = rxf_port_find(skb->dev);
	if (!port || !rxf_port_config(port)->settings.enable)
		return false;

	rxf_skb_addrs(skb, false, &key.addrs);
	/* A flow that has just died is already out of the table. */
	while ((flow = rxf_flow_get(port, &key, type))) {
		if (rxf_flow_enter(visit, flow)) {
			this_cpu_write(rxf_recent.out, flow);
			return true;
		}
	}
	return false;
}

/* Another socket is another QP, though it talks to the same remote one. */
static void note_sender(struct rxf_visit *visit, const struct sk_buff *skb)
{
	u16 source_port = ntohs(rxf_skb_udp(skb)->source);
	struct rxf_flow *flow = visit->flow;

	if (unlikely(flow->socket != skb->sk || flow->source_port != source_port)) {
		if (flow->socket) {
			rxf_held_restart(visit);
			rxf_reads_end(flow);
		}
		rxf_watch_new_socket(flow);
		flow->socket = skb->sk;
		flow->source_port = source_port;
	}

	flow->tos = rxf_skb_tos(skb);
	flow->ttl = rxf_skb_is_v4(skb) ? ip_hdr(skb)->ttl :
					 ipv6_hdr(skb)->hop_limit;
	rxf_peer_check_route(flow->peer);
}

/* Whether a packet can bring no news of its QP that the message's first did not. */
static bool is_routine(const struct rxf_flow *flow, const struct sk_buff *skb,
		       const struct rxf_roce *roce)
{
	return rxf_roce_is_middle(roce) && flow->socket == skb->sk &&
	       flow->mode.extended;
}

/*
 * An empty READ needs no key. rxe remembers it with a key of 0, and so ignores
 * for ever a retry that has another.
 */
static void clear_key(struct sk_buff *skb)
{
	put_unaligned_be32(0, rxf_skb_payload(skb) + RXF_BTH_LEN + RXF_RETH_KEY);
	rxf_icrc_seal(skb->data, skb->len);
}

/* An unfreed packet pins its QP. RC has its PSN window to hold rxe back. */
static void hold_reliable(struct rxf_visit *visit, struct sk_buff *skb, bool routine)
{
	const struct rxf_roce *roce = &RXF_TX_CB(skb)->roce;
	bool request = roce->kind == RXF_ROCE_REQUEST;
	struct rxf_flow *flow = visit->flow;

	skb_orphan(skb);
	skb->dev = NULL;
	if (unlikely(roce->opcode == RXF_OP_READ_REQUEST && !roce->read_bytes))
		clear_key(skb);

	if (routine && request && skb_queue_empty(&flow->held.waiting) &&
	    rxf_retry_continue(visit, roce))
		rxf_held_add(flow, skb, false);
	else if (!rxf_retry_admit(visit, skb))
		consume_skb(skb);
	else if (request)
		rxf_reads_add(visit, skb);
	else
		rxf_held_add(flow, skb, false);
}

/* Returns false if @skb is to fail on its way out, as it does for stock rxe. */
static bool take(struct rxf_visit *visit, struct sk_buff *skb,
		 const struct rxf_roce *roce)
{
	struct rxf_flow *flow = visit->flow;
	bool routine = is_routine(flow, skb, roce);

	flow->active_ns = visit->now_ns;
	if (!routine)
		note_sender(visit, skb);
	if (!flow->mode.extended && rxf_pmtu_exceeded(flow, skb) &&
	    rxf_pmtu_refuse(visit, skb))
		return false;

	*RXF_TX_CB(skb) = (struct rxf_tx_cb){ visit->now_ns, *roce };
	skb->tstamp = 0;
	/* rxe's route is found without the port, which IPsec may select by. */
	skb_dst_drop(skb);

	/* UC and UD have only the pin on their QP, so theirs stays for a moment. */
	if (rxf_flow_is_rc(flow))
		hold_reliable(visit, skb, routine);
	else
		rxf_held_add(flow, skb, false);

	if (rxf_port_is_full(visit->port, visit->settings) &&
	    flow->held.overflow < rxf_held_queued(flow))
		flow->held.overflow++;
	return true;
}

/*
 * Whether the packet just queued changes nothing: those ahead of it are already
 * waiting for something, and it does not complete their batch.
 */
static bool can_wait(const struct rxf_visit *visit, const struct rxf_roce *roce)
{
	const struct rxf_flow *flow = visit->flow;
	enum rxf_lane lane = rxf_lane_of(roce);
	u32 queued = skb_queue_len(&flow->held.queue[lane]);

	if (queued < 2 || !flow->mode.extended || visit->adapted ||
	    flow->held.overflow || flow->watch.suspect || flow->in.pressing ||
	    !skb_queue_empty(&flow->held.waiting))
		return false;
	return !flow->gate.corked_for ||
	       (queued < flow->gate.corked_for && rxf_retry_expects_more(flow, roce));
}

unsigned int rxf_capture_hook(void *priv, struct sk_buff *skb,
			      const struct nf_hook_state *state)
{
	unsigned int verdict = NF_ACCEPT;
	struct rxf_visit visit;
	struct rxf_roce roce;

	if (!is_from_rxe(skb) ||
	    rxf_roce_parse(&roce, rxf_skb_payload(skb), rxf_skb_payload_len(skb)))
		return NF_ACCEPT;

	local_bh_disable();
	if (enter_flow(&visit, skb, &roce)) {
		if (take(&visit, skb, &roce))
			verdict = NF_STOLEN;
		if (can_wait(&visit, &roce))
			rxf_flow_unlock(&visit);
		else
			rxf_flow_leave(&visit);
	}
	local_bh_enable();
	return verdict;
}
