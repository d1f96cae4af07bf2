// SPDX-License-Identifier: GPL-2.0
#include "icrc.h"

#define IPV4_LEN 20
#define IPV6_LEN 40
#define UDP_LEN 8
/* Where InfiniBand has its local route header, RoCEv2 counts all ones. */
#define LRH_LEN 8

#define BTH_BECN 0x40

static u32 ip_len(const u8 *packet)
{
	return packet[0] >> 4 == 4 ? IPV4_LEN : IPV6_LEN;
}

/* Sets to ones each field that the network may change. */
static void mask_variant_fields(u8 *ip)
{
	u8 *udp = ip + ip_len(ip);

	if (ip_len(ip) == IPV4_LEN) {
		ip[1] = 0xff; /* type of service */
		ip[8] = 0xff; /* time to live */
		memset(ip + 10, 0xff, 2); /* checksum */
	} else {
		ip[0] |= 0x0f;
		memset(ip + 1, 0xff, 3); /* traffic class and flow label */
		ip[7] = 0xff; /* hop limit */
	}
	memset(udp + 6, 0xff, 2); /* checksum */
	udp[UDP_LEN + RXF_BTH_CAPABLE_BYTE] = 0xff;
}

u32 rxf_icrc_start(const u8 *packet, u32 *head_len)
{
	u8 head[LRH_LEN + IPV6_LEN + UDP_LEN + RXF_BTH_LEN];

	*head_len = ip_len(packet) + UDP_LEN + RXF_BTH_LEN;
	memset(head, 0xff, LRH_LEN);
	memcpy(head + LRH_LEN, packet, *head_len);
	mask_variant_fields(head + LRH_LEN);
	return crc32_le(U32_MAX, head, LRH_LEN + *head_len);
}

static u32 compute(const u8 *packet, u32 len)
{
	u32 head_len, crc = rxf_icrc_start(packet, &head_len);

	return ~crc32_le(crc, packet + head_len, len - head_len - RXF_ICRC_LEN);
}

void rxf_icrc_seal(u8 *packet, u32 len)
{
	put_unaligned_le32(compute(packet, len), packet + len - RXF_ICRC_LEN);
}

bool rxf_icrc_valid(const u8 *packet, u32 len)
{
	return compute(packet, len) ==
	       get_unaligned_le32(packet + len - RXF_ICRC_LEN);
}

void rxf_icrc_request_ack(struct rxf_icrc_patch *patch, u8 *packet, u32 len)
{
	u8 *bth = packet + ip_len(packet) + UDP_LEN;
	u8 *icrc = packet + len - RXF_ICRC_LEN;
	u32 old = get_unaligned_le32(icrc);

	bth[RXF_BTH_ACK_REQUEST_BYTE] |= RXF_BTH_ACK_REQUEST;

	/* A CRC is linear, so one pass serves all packets of this length. */
	if (patch->len != icrc - bth) {
		patch->len = icrc - bth;
		patch->delta = compute(packet, len) ^ old;
	}
	put_unaligned_le32(old ^ patch->delta, icrc);
}

void rxf_cnp_write(u8 *bth, u32 qpn)
{
	memset(bth, 0, RXF_CNP_LEN);
	bth[0] = RXF_OP_CNP;
	put_unaligned_be16(RXF_DEFAULT_PKEY, bth + 2);
	bth[4] = BTH_BECN;
	put_unaligned_be24(qpn, bth + 5);
}
