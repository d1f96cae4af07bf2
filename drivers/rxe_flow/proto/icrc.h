/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The invariant CRC, and the packets that need a new one. Each function takes
 * a whole packet from its IP header on, without options or extension headers.
 */
#ifndef RXF_ICRC_H
#define RXF_ICRC_H

#include "header.h"

#define RXF_CNP_LEN 32 /* after the UDP header */

/* What setting AckReq does to the ICRC, which depends on the length alone. */
struct rxf_icrc_patch {
	u32 len; /* 0: nothing cached */
	u32 delta;
};

/* The CRC's register after the headers up to the end of the BTH, which are @head_len long. */
u32 rxf_icrc_start(const u8 *packet, u32 *head_len);

void rxf_icrc_seal(u8 *packet, u32 len);
bool rxf_icrc_valid(const u8 *packet, u32 len);

/* Sets AckReq in a packet that has a valid ICRC and lacks the bit. */
void rxf_icrc_request_ack(struct rxf_icrc_patch *patch, u8 *packet, u32 len);

/* Writes a CNP, less its ICRC, that slows the peer's QP @qpn. */
void rxf_cnp_write(u8 *bth, u32 qpn);

#endif /* RXF_ICRC_H */
