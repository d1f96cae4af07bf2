// SPDX-License-Identifier: GPL-2.0
/* The netfilter hooks by which packets are taken from rxe, and from the wire before it. */
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/inet_sock.h>
#include <net/netfilter/nf_conntrack.h>

#include "qp.h"
#include "rxe_flow/flow/flows.h"
#include "rxe_flow/net/pmtu.h"

/* Each QP has a kernel socket that is never bound, and AF_INET even for IPv6. */
static bool is_from_rxe(struct sk_buff *skb)
{
	const struct sock *sk = skb->sk;

	return sk && sk_fullsock(sk) && sk->sk_kern_sock &&
	       sk->sk_protocol == IPPROTO_UDP && !sk->sk_num && skb->dev &&
	       !RXF_RELEASED(skb) && !skb_is_nonlinear(skb) &&
	       !skb_cloned(skb) && rxf_skb_is_roce(skb);
}

static struct rxf_qp *sender_of(struct rxf_port *port, const struct sk_buff *skb,
				const struct rxf_roce *roce)
{
	if (rxf_roce_is_rc(roce))
		return rxf_qp_of_socket(port->stock, skb->sk);

	/* What cannot be split is left to fail at once, as it does for stock rxe. */
	if (skb->len > dst_mtu(skb_dst(skb))) {
		rxf_count(port, tx_too_big);
		return NULL;
	}
	if (roce->kind == RXF_ROCE_UC)
		return rxf_qp_of_socket(port->stock, skb->sk);
	if (roce->kind != RXF_ROCE_UD || roce->qpn == RXF_QPN_MULTICAST ||
	    !rxf_port_config(port)->settings.enable)
		return NULL;
	return rxf_qp_of_datagram(port->stock, skb, roce->source_qpn);
}

static void take(struct rxf_ctx *ctx, struct sk_buff *skb, const struct rxf_roce *roce)
{
	struct rxf_conn *conn = ctx->conn;

	if (!rxf_roce_is_middle(roce)) {
		conn->source_port = ntohs(rxf_skb_udp(skb)->source);
		conn->tos = rxf_skb_tos(skb);
		conn->ttl = rxf_skb_is_v4(skb) ? ip_hdr(skb)->ttl : ipv6_hdr(skb)->hop_limit;
		rxf_peer_check_route(conn->peer);
	}

	*RXF_TX_CB(skb) = (struct rxf_tx_cb){ ctx->now_ns, *roce };
	skb->tstamp = 0;
	/* rxe's route is found without the port, which IPsec may select by. */
	skb_dst_drop(skb);
	/* A packet's socket holds its QP back. RC has its PSN window for that. */
	if (rxf_conn_is_rc(conn)) {
		skb_orphan(skb);
		skb->dev = NULL;
	}
	rxf_queue_add(ctx, skb);
}

/* Any verdict but these two would put the QP in error. */
static unsigned int capture(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	unsigned int verdict = NF_ACCEPT;
	struct rxf_port *port;
	struct rxf_roce roce;
	struct rxf_ctx ctx;
	struct rxf_qp *qp;

	if (!is_from_rxe(skb))
		return NF_ACCEPT;
	port = rxf_port_find(skb->dev);
	if (!port || rxf_roce_parse(&roce, rxf_skb_payload(skb), rxf_skb_payload_len(skb)))
		return NF_ACCEPT;

	local_bh_disable();
	qp = sender_of(port, skb, &roce);
	if (qp && rxf_flow_lock(&ctx, qp->flow)) {
		take(&ctx, skb, &roce);
		rxf_flow_push(&ctx, rxf_roce_is_response(&roce) ? RXF_RESPONSES : RXF_REQUESTS);
		verdict = NF_STOLEN;
	}
	local_bh_enable();
	return verdict;
}

static nf_hookfn receive;

/*
 * Connection tracking confirms a new entry from a hook of the same priority as ours, which
 * runs later if it was registered first. Returns false if that has consumed @skb.
 */
static bool confirm_conntrack(struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct netns_nf *nf = &state->net->nf;
	const struct nf_hook_entries *entries;
	struct nf_hook_state rest;
	enum ip_conntrack_info info;
	struct nf_conn *ct;
	unsigned int i;

	ct = nf_ct_get(skb, &info);
	if (likely(!ct || nf_ct_is_confirmed(ct)))
		return true;

	rest = *state;
	entries = rcu_dereference(*(state->pf == NFPROTO_IPV4 ? &nf->hooks_ipv4[state->hook] :
								&nf->hooks_ipv6[state->hook]));
	for (i = 0; entries && i < entries->num_hook_entries; i++)
		if (entries->hooks[i].hook == receive)
			return nf_hook_slow(skb, &rest, entries, i + 1) == 1;
	return true;
}

static unsigned int receive(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct rxf_port *port;

	if (!rxf_skb_is_roce(skb)) {
		rxf_pmtu_listen(skb, state);
		return NF_ACCEPT;
	}
	/* Flows outlast `enable off`, because rxe cannot take its retries back. */
	port = rxf_port_find(skb->dev);
	if (!port || (!rxf_port_config(port)->settings.enable && !rxf_flows_count(port)))
		return NF_ACCEPT;
	if (!confirm_conntrack(skb, state) || !rxf_flows_receive(port, skb))
		return NF_STOLEN;
	rxf_clear_empty_read_key(skb);
	return NF_ACCEPT;
}

/*
 * First on the way out and last on the way in, so that the firewall and
 * connection tracking see packets as they are on the wire.
 */
static const struct nf_hook_ops hooks[] = {
	{
		.hook = capture,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_OUT,
		.priority = NF_IP_PRI_FIRST,
	}, {
		.hook = receive,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
#if IS_ENABLED(CONFIG_IPV6)
	{
		.hook = capture,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_OUT,
		.priority = NF_IP6_PRI_FIRST,
	}, {
		.hook = receive,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP6_PRI_LAST,
	},
#endif
};

static int __net_init hooks_add(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static void __net_exit hooks_remove(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

/* As pre_exit, so that a grace period passes before the module's code goes. */
static struct pernet_operations net_ops = {
	.init = hooks_add,
	.pre_exit = hooks_remove,
};

int rxf_hooks_register(void)
{
	return register_pernet_subsys(&net_ops);
}

void rxf_hooks_unregister(void)
{
	unregister_pernet_subsys(&net_ops);
}
