/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work requests. Their program can change a ring at any time, so each is copied out
 * once, and only the copy is checked and used.
 */
#ifndef RXN_WQE_H
#define RXN_WQE_H

#include "packet.h"

#define RXN_MAX_SGE 32
#define RXN_MAX_INLINE 512

/* These three have the values of the verbs' ABI, some of which Linux 6.1 lacks. */
enum rxn_work {
	RXN_WR_WRITE,
	RXN_WR_WRITE_IMM,
	RXN_WR_SEND,
	RXN_WR_SEND_IMM,
	RXN_WR_READ,
	RXN_WR_COMPARE_SWAP,
	RXN_WR_FETCH_ADD,
	RXN_WR_LOCAL_INV,
	RXN_WR_BIND,
	RXN_WR_SEND_INV,
	RXN_WR_FLUSH = 14,
	RXN_WR_ATOMIC_WRITE,
	RXN_WR_REGISTER = 0x20, /* for the kernel's users alone */
};

enum rxn_status {
	RXN_SUCCESS,
	RXN_LOCAL_LENGTH_ERROR,
	RXN_LOCAL_OPERATION_ERROR,
	RXN_LOCAL_PROTECTION_ERROR = 4,
	RXN_FLUSHED,
	RXN_BIND_ERROR,
	RXN_BAD_RESPONSE,
	RXN_LOCAL_ACCESS_ERROR,
	RXN_REMOTE_INVALID_REQUEST,
	RXN_REMOTE_ACCESS_ERROR,
	RXN_REMOTE_OPERATION_ERROR,
	RXN_RETRY_EXCEEDED,
	RXN_RNR_RETRY_EXCEEDED,
};

enum rxn_send_flag {
	RXN_FENCE = 1,
	RXN_SIGNALED = 2,
	RXN_SOLICITED = 4,
	RXN_INLINE = 8,
};

struct rxn_send {
	struct rxn_send *next;
	u64 wr_id;
	u32 psn; /* the requester's: its first, and how many it takes */
	u32 psns;
	u32 len;
	u32 immediate; /* in host order; or the key to invalidate */
	u16 traits; /* its operation, RXN_IMMEDIATE and RXN_INVALIDATE; 0 for a local one */
	u8 work; /* enum rxn_work */
	u8 flags;
	u8 status; /* enum rxn_status: if not success, it ends so once it is the oldest */
	u8 sges;
	bool executed; /* of one that takes no PSN */
	union {
		struct {
			struct rxn_sge range;
			u64 operand;
			u64 compare;
			u8 flush_type;
			u8 flush_level;
		} remote;
		struct {
			u32 ah;
			u32 qpn;
			u32 qkey;
		} datagram;
		/* Also for a fast registration, of the region @mr_key. */
		struct {
			u64 addr;
			u64 len;
			u32 mr_key;
			u32 window_key;
			u32 new_key;
			u32 access;
		} bind;
	};
	struct rxn_sge sge[]; /* or with RXN_INLINE, the data */
};

struct rxn_receive {
	u64 wr_id;
	u32 len;
	u8 status; /* enum rxn_status */
	u8 sges;
	struct rxn_sge sge[RXN_MAX_SGE];
};

/* What a send queue allows. Its slots have room for that many SGEs, and that much data. */
struct rxn_send_limits {
	u32 sges;
	u32 inline_bytes;
	u8 service; /* enum rxn_service */
	bool kernel;
};

/* @slot holds a struct rxe_send_wqe. A bad one gets a status. NULL: there is no memory. */
struct rxn_send *rxn_send_copy(const void *slot, const struct rxn_send_limits *limits);

/* @slot holds a struct rxe_recv_wqe, with room for @max_sges. */
void rxn_receive_copy(struct rxn_receive *receive, const void *slot, u32 max_sges);

#endif /* RXN_WQE_H */
