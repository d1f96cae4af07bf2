// SPDX-License-Identifier: GPL-2.0
#include "frame.h"

#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "port.h"
#include "spare.h"

static void write_ip(struct sk_buff *skb, const struct rxf_addrs *addrs,
		     const struct rxf_envelope *envelope)
{
	if (rxf_skb_is_v4(skb)) {
		*ip_hdr(skb) = (struct iphdr){
			.version = 4,
			.ihl = sizeof(struct iphdr) / 4,
			.tos = envelope->tos,
			.id = htons(envelope->ip_id),
			.frag_off = htons(IP_DF),
			.ttl = envelope->ttl,
			.protocol = IPPROTO_UDP,
			.saddr = addrs->local.s6_addr32[3],
			.daddr = addrs->remote.s6_addr32[3],
		};
	} else {
		struct ipv6hdr *ip = ipv6_hdr(skb);

		ip6_flow_hdr(ip, envelope->tos, 0);
		ip->nexthdr = IPPROTO_UDP;
		ip->hop_limit = envelope->ttl;
		ip->saddr = addrs->local;
		ip->daddr = addrs->remote;
	}
}

struct sk_buff *rxf_frame_alloc(struct rxf_port *port, const struct rxf_addrs *addrs,
				const struct rxf_envelope *envelope, u32 len, bool whole)
{
	bool v4 = ipv6_addr_v4mapped(&addrs->remote);
	u32 ip_len = rxf_ip_len(v4);
	u32 headers = ip_len + sizeof(struct udphdr);
	struct sk_buff *skb = rxf_spare_get(rxf_headroom(port->ndev), headers + len, whole);

	if (!skb) {
		rxf_count(port, alloc_failures);
		return NULL;
	}

	memset(skb->cb, 0, sizeof(skb->cb));
	__skb_put(skb, headers + len);
	skb->protocol = htons(v4 ? ETH_P_IP : ETH_P_IPV6);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, ip_len);
	write_ip(skb, addrs, envelope);
	*udp_hdr(skb) = (struct udphdr){
		.source = htons(envelope->source_port),
		.dest = htons(RXF_ROCE_PORT),
	};
	rxf_skb_set_lengths(skb);
	return skb;
}
EXPORT_SYMBOL_GPL(rxf_frame_alloc);

void rxf_frame_checksum(struct sk_buff *skb)
{
	struct udphdr *udp = udp_hdr(skb);
	u32 len = ntohs(udp->len);

	if (rxf_skb_is_v4(skb))
		udp->check = ~udp_v4_check(len, ip_hdr(skb)->saddr,
					   ip_hdr(skb)->daddr, 0);
	else
		udp->check = ~udp_v6_check(len, &ipv6_hdr(skb)->saddr,
					   &ipv6_hdr(skb)->daddr, 0);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
}

void rxf_frame_release(struct sk_buff *skb, u8 tos, bool capable)
{
	u8 *flags = rxf_skb_payload(skb) + RXF_BTH_CAPABLE_BYTE;

	/* The ICRC covers neither of these. */
	if (rxf_skb_is_v4(skb))
		ip_hdr(skb)->tos = tos;
	else
		ipv6_change_dsfield(ipv6_hdr(skb), 0, tos);
	*flags = (*flags & ~RXF_BTH_CAPABLE) | (capable ? RXF_BTH_CAPABLE : 0);

	memset(skb->cb, 0, sizeof(skb->cb));
	RXF_RELEASED(skb) = true;
}
