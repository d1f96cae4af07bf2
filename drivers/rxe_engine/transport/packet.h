/* SPDX-License-Identifier: GPL-2.0 */
/* A whole RC, UC or UD packet, from its BTH to its ICRC. */
#ifndef RXN_PACKET_H
#define RXN_PACKET_H

#include "rxe_flow/proto/header.h"

#define RXN_ATOMIC_LEN 8
#define RXN_MAX_MESSAGE 0x80000000U

#define RXN_NAK_INVALID_REQUEST 0x61
#define RXN_NAK_REMOTE_ACCESS 0x62
#define RXN_NAK_REMOTE_OPERATION 0x63

/* The top three bits of an opcode. */
enum rxn_service {
	RXN_RC = 0x00,
	RXN_UC = 0x20,
	RXN_UD = 0x60,
};

/* What an opcode says of its packet. First, the operation. */
#define RXN_SEND 0x0001
#define RXN_WRITE 0x0002
#define RXN_READ 0x0004
#define RXN_ATOMIC 0x0008
#define RXN_FLUSH 0x0010
#define RXN_ATOMIC_WRITE 0x0020
#define RXN_RESPONSE 0x0040
/* Its place in the message. */
#define RXN_FIRST 0x0080
#define RXN_LAST 0x0100
/* What it carries. */
#define RXN_RETH 0x0200
#define RXN_IMMEDIATE 0x0400
#define RXN_INVALIDATE 0x0800
#define RXN_AETH 0x1000
#define RXN_ORIGINAL 0x2000 /* the value that an atomic found */
#define RXN_PAYLOAD 0x4000
#define RXN_DETH 0x8000

/* A request that is answered by a response of its own, which the responder remembers. */
#define RXN_HAS_RESULT (RXN_READ | RXN_ATOMIC | RXN_FLUSH | RXN_ATOMIC_WRITE)

/* A range of registered memory, laid out as in a work request. */
struct rxn_sge {
	u64 addr;
	u32 len;
	u32 key;
};

/* Bytes that have arrived: at @offset in the host's @buffer, or without one, from @bytes on. */
struct rxn_data {
	const void *buffer;
	const u8 *bytes;
	u32 offset;
};

/* The traits say which members hold anything. */
struct rxn_packet {
	struct rxn_data payload; /* of one that has arrived */
	u32 len; /* of the payload */
	u32 qpn; /* the destination's */
	u32 psn;
	u16 traits;
	u8 opcode;
	u8 syndrome;
	struct rxn_sge remote;
	u64 operand; /* to swap in or to add; in a response, the original */
	u64 compare;
	u32 immediate; /* in host order; or the key to invalidate */
	u32 msn;
	u32 qkey;
	u32 source_qpn;
	u8 flush_type;
	u8 flush_level;
	bool large; /* it has arrived in a form that may span several PSNs */
	bool solicited;
	bool ack_request;
};

/* 0 for an opcode that does not exist. */
u16 rxn_traits(u8 opcode);

/* Reads only the headers. Returns 0, -EACCES for another partition's packet, or -EINVAL. */
int rxn_packet_parse(struct rxn_packet *packet, const u8 *bth, u32 len);

/* With its padding and ICRC. */
u32 rxn_packet_len(const struct rxn_packet *packet);

/* Writes all but the payload and the ICRC. Returns where the payload goes. */
u8 *rxn_packet_write(const struct rxn_packet *packet, u8 *bth);

#endif /* RXN_PACKET_H */
