// SPDX-License-Identifier: GPL-2.0
/*
 * Gives restored packets, and standard responses, to the receive function of rxe's
 * tunnel socket, as UDP would. They have passed the firewall, IPsec's policy and UDP's
 * checks in the form in which they arrived. One CPU at a time does so for a flow.
 */
#include "handover.h"

#include <net/udp.h>

/*
 * Valid under RCU. Take no reference: from Linux 7.1, rxe reads the socket's count
 * as the number of its own devices.
 */
static struct sock *find_tunnel(struct net *net, bool v4)
{
	const __be16 port = htons(RXF_ROCE_PORT);
	struct sock *sk = NULL;

	if (v4)
		sk = RXF_UDP_LOOKUP(__udp4_lib_lookup, net, 0, 0, 0, port, 0, 0);
	else if (IS_ENABLED(CONFIG_IPV6))
		sk = RXF_UDP_LOOKUP(__udp6_lib_lookup, net, &in6addr_any, 0,
				    &in6addr_any, port, 0, 0);
	return sk && READ_ONCE(udp_sk(sk)->encap_rcv) ? sk : NULL;
}

static void count_datagrams(struct net *net, bool v4, u32 count)
{
	if (v4)
		SNMP_ADD_STATS(net->mib.udp_statistics, UDP_MIB_INDATAGRAMS, count);
#if IS_ENABLED(CONFIG_IPV6)
	else
		SNMP_ADD_STATS(net->mib.udp_stats_in6, UDP_MIB_INDATAGRAMS, count);
#endif
}

static void hand_over(struct rxf_flow *flow, struct sk_buff_head *packets)
{
	struct rxf_port *port = flow->port;
	struct net_device *dev = rxf_port_dev(port, flow->key.addrs.ifindex);
	struct sock *sk = dev ? find_tunnel(port->net, flow->peer->v4) : NULL;
	bool lossless = rxf_port_config(port)->settings.prio_pfc;
	u32 ip_len = rxf_ip_len(flow->peer->v4);
	struct sk_buff *skb;

	if (sk)
		count_datagrams(port->net, flow->peer->v4, skb_queue_len(packets));
	else
		rxf_count_add(port, rx_unknown_flow, skb_queue_len(packets));

	while ((skb = __skb_dequeue(packets))) {
		skb->dev = dev;
		if (lossless)
			rxf_pfc_track(port, skb,
				      rxf_pfc_prio(port, rxf_skb_tos(skb) >> 2));
		__skb_pull(skb, ip_len);
		if (!sk || udp_sk(sk)->encap_rcv(sk, skb))
			kfree_skb(skb);
	}
}

void rxf_handover_run(struct rxf_visit *visit)
	__must_hold(&visit->flow->lock)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_inbound *in = &flow->in;
	struct sk_buff_head packets;

	if (in->delivering || skb_queue_empty(&in->ready))
		return;

	in->delivering = true;
	__skb_queue_head_init(&packets);
	do {
		skb_queue_splice_init(&in->ready, &packets);
		in->pressing = false;
		spin_unlock(&flow->lock);
		hand_over(flow, &packets);
		spin_lock(&flow->lock);
	} while (!skb_queue_empty(&in->ready));
	in->delivering = false;
	visit->late = true;
}
