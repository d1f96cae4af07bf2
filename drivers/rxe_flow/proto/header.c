// SPDX-License-Identifier: GPL-2.0
#include "header.h"

/* The top three bits of an opcode name the service. */
#define SERVICE_MASK 0xe0
#define SERVICE_RC 0x00
#define SERVICE_UC 0x20
#define SERVICE_UD 0x60

#define SYNDROME_TYPE_MASK 0xe0
#define SYNDROME_ACK 0x00
#define SYNDROME_RNR_NAK 0x20

#define IMMEDIATE_LEN 4 /* or a key to invalidate */
#define DETH_LEN 8
#define DETH_SOURCE_QPN 5

static bool has_aeth(u8 opcode)
{
	return opcode >= RXF_OP_READ_FIRST && opcode <= RXF_OP_ATOMIC_ACK &&
	       opcode != RXF_OP_READ_MIDDLE;
}

static enum rxf_roce_kind ack_kind(u8 syndrome)
{
	switch (syndrome & SYNDROME_TYPE_MASK) {
	case SYNDROME_ACK:
		return RXF_ROCE_ACK;
	case SYNDROME_RNR_NAK:
		return RXF_ROCE_RNR_NAK;
	default:
		return RXF_ROCE_NAK;
	}
}

static bool is_empty(u8 opcode, u32 body_len)
{
	switch (opcode) {
	case RXF_OP_SEND_ONLY:
		return !body_len;
	case RXF_OP_SEND_ONLY_IMM:
	case RXF_OP_SEND_ONLY_INV:
		return body_len == IMMEDIATE_LEN;
	case RXF_OP_WRITE_ONLY:
		return body_len == RXF_RETH_LEN;
	case RXF_OP_WRITE_ONLY_IMM:
		return body_len == RXF_RETH_LEN + IMMEDIATE_LEN;
	default:
		return false;
	}
}

static int parse_rc(struct rxf_roce *roce, const u8 *body, u32 body_len)
{
	u8 opcode = roce->opcode;

	if (has_aeth(opcode) && body_len < RXF_AETH_LEN)
		return -EINVAL;

	if (opcode == RXF_OP_ACK)
		roce->kind = ack_kind(body[0]);
	else if (opcode >= RXF_OP_READ_FIRST && opcode <= RXF_OP_ATOMIC_ACK)
		roce->kind = RXF_ROCE_RESULT;
	else
		roce->kind = RXF_ROCE_REQUEST;

	if (body_len <= RXF_RETH_LEN + IMMEDIATE_LEN)
		roce->empty = is_empty(opcode, body_len);
	if (opcode == RXF_OP_READ_REQUEST) {
		if (body_len < RXF_RETH_LEN)
			return -EINVAL;
		roce->read_bytes = get_unaligned_be32(body + RXF_RETH_LENGTH);
	}
	return 0;
}

int rxf_roce_parse(struct rxf_roce *roce, const u8 *bth, u32 len)
{
	const u8 *body;

	if (len < RXF_ROCE_MIN_LEN)
		return -EINVAL;
	body = bth + RXF_BTH_LEN;
	len -= RXF_ROCE_MIN_LEN;

	*roce = (struct rxf_roce){
		.opcode = bth[0],
		.qpn = get_unaligned_be32(bth + 4) & RXF_QPN_MASK,
		.psn = get_unaligned_be32(bth + 8) & RXF_PSN_MASK,
		.capable = bth[RXF_BTH_CAPABLE_BYTE] & RXF_BTH_CAPABLE,
		.ack_request = bth[RXF_BTH_ACK_REQUEST_BYTE] &
			       RXF_BTH_ACK_REQUEST,
	};

	switch (roce->opcode & SERVICE_MASK) {
	case SERVICE_RC:
		return parse_rc(roce, body, len);
	case SERVICE_UC:
		roce->kind = RXF_ROCE_UC;
		return 0;
	case SERVICE_UD:
		if (len < DETH_LEN)
			return -EINVAL;
		roce->kind = RXF_ROCE_UD;
		roce->source_qpn = get_unaligned_be24(body + DETH_SOURCE_QPN);
		return 0;
	default:
		roce->kind = roce->opcode == RXF_OP_CNP ? RXF_ROCE_CNP :
							  RXF_ROCE_OTHER;
		return 0;
	}
}

bool rxf_roce_same(const u8 *a, u32 a_len, const u8 *b, u32 b_len)
{
	/* AckReq and the AETH's message count may change in a retry. */
	u32 skip = RXF_BTH_LEN + (has_aeth(a[0]) ? RXF_AETH_LEN : 0);

	return a_len == b_len && a[0] == b[0] && a[1] == b[1] &&
	       !memcmp(a + skip, b + skip, a_len - skip - RXF_ICRC_LEN);
}
