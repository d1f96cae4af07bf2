// SPDX-License-Identifier: GPL-2.0
#include "pmtu.h"

#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <net/xfrm.h>

#include "peer.h"
#include "port.h"

/* Both kinds of error have a header of this length, and then quote the packet. */
#define ICMP_LEN sizeof(struct icmphdr)

/* The MTU that @skb reports, or 0 if it is any other packet. */
static u32 reported_mtu(struct sk_buff *skb)
{
	bool v4 = rxf_skb_is_v4(skb);
	u32 ip_len = rxf_ip_len(v4);
	const struct icmp6hdr *icmp6;
	const struct icmphdr *icmp;

	if (v4 ? ip_hdr(skb)->protocol != IPPROTO_ICMP || ip_hdrlen(skb) != ip_len :
		 ipv6_hdr(skb)->nexthdr != IPPROTO_ICMPV6)
		return 0;
	if (skb_network_offset(skb) ||
	    !pskb_may_pull(skb, ip_len + ICMP_LEN + rxf_skb_offset(skb)))
		return 0;

	if (!v4) {
		icmp6 = (const void *)skb->data + ip_len;
		return icmp6->icmp6_type == ICMPV6_PKT_TOOBIG ?
			       ntohl(icmp6->icmp6_mtu) : 0;
	}
	icmp = (const void *)skb->data + ip_len;
	return icmp->type == ICMP_DEST_UNREACH && icmp->code == ICMP_FRAG_NEEDED ?
		       ntohs(icmp->un.frag.mtu) : 0;
}

/* @skb starts at the quoted packet. */
static void update_route(struct rxf_port *port, struct sk_buff *skb, u32 mtu)
{
	struct rxf_addrs addrs;
	struct rxf_peer *peer;

	if (!rxf_skb_is_roce(skb))
		return;
	rxf_skb_addrs(skb, false, &addrs);
	peer = rxf_peer_find(port, &addrs);
	if (!peer || mtu >= READ_ONCE(peer->path_mtu))
		return;

	rxf_count(port, path_mtu_reports);
	if (rxf_skb_is_v4(skb))
		ipv4_update_pmtu(skb, port->net, mtu, addrs.ifindex, IPPROTO_UDP);
	else if (IS_ENABLED(CONFIG_IPV6))
		ip6_update_pmtu(skb, port->net, htonl(mtu), addrs.ifindex, 0,
				sock_net_uid(port->net, NULL));
}

/* UDP would pass it to the sending socket, but rxe's have no port to match. */
void rxf_pmtu_listen(struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool v4 = rxf_skb_is_v4(skb);
	u32 mtu = reported_mtu(skb);
	struct sk_buff *quote;
	struct rxf_port *port;

	if (!mtu)
		return;
	port = rxf_port_find(skb->dev);
	if (!port || !rxf_port_config(port)->settings.enable ||
	    nf_checksum(skb, NF_INET_LOCAL_IN, rxf_ip_len(v4),
			v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6, state->pf) ||
	    !xfrm_policy_check(NULL, XFRM_POLICY_IN, skb, state->pf))
		return;

	quote = skb_clone(skb, GFP_ATOMIC);
	if (!quote)
		return;
	__skb_pull(quote, rxf_ip_len(v4) + ICMP_LEN);
	skb_reset_network_header(quote);
	update_route(port, quote, mtu);
	consume_skb(quote);
}
