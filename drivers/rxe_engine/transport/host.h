/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the requester and the responder need of the QP that they belong to. The kernel
 * supplies it, and so do the unit tests. All of it is called under the QP's lock.
 */
#ifndef RXN_HOST_H
#define RXN_HOST_H

#include "wqe.h"

struct rxn_qp;

/* The verbs' own values. Reading local memory needs none. */
#define RXN_ACCESS_LOCAL_WRITE 0x001
#define RXN_ACCESS_REMOTE_WRITE 0x002
#define RXN_ACCESS_REMOTE_READ 0x004
#define RXN_ACCESS_REMOTE_ATOMIC 0x008
#define RXN_ACCESS_FLUSH_GLOBAL 0x100
#define RXN_ACCESS_FLUSH_PERSISTENT 0x200
/* These are not rights, but say how to look. */
#define RXN_ACCESS_RECEIVE 0x10000 /* in the protection domain of the receive queue */
#define RXN_ACCESS_WHOLE 0x20000 /* the region, whatever the range */

/* The QP's attributes. */
struct rxn_attr {
	u32 mtu;
	u32 qpn;
	u32 remote_qpn;
	u32 qkey;
	u32 access;
	u32 tick_ns; /* of the kernel's timers, to which stock rxe rounds its waits */
	u8 service; /* enum rxn_service */
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
};

enum rxn_counter {
	RXN_SENT_PACKETS,
	RXN_RECEIVED_PACKETS,
	RXN_DUPLICATE_REQUESTS,
	RXN_SEQUENCE_NAKS_SENT,
	RXN_RNR_NAKS_RECEIVED,
	RXN_RNR_NAKS_SENT,
	RXN_SEQUENCE_NAKS_RECEIVED,
	RXN_DEFERRED_ACKS,
	RXN_RETRIES_EXCEEDED,
	RXN_RNR_RETRIES_EXCEEDED,
	RXN_RETRIES,
	RXN_SEND_ERRORS,
	RXN_LINK_DOWNS,
	RXN_SENDS,
	RXN_RECEIVES,
	RXN_COUNTERS,
};

/* Why a QP fails. */
enum rxn_fault {
	RXN_FAULT_SEND, /* a completion tells of these two */
	RXN_FAULT_RECEIVE,
	RXN_FAULT_REQUEST, /* and an asynchronous event of these */
	RXN_FAULT_ACCESS,
	RXN_FAULT_FATAL,
};

void rxn_qp_count(struct rxn_qp *qp, enum rxn_counter counter);

/* Sets @failed in the requester, and in the responder unless that may go on. */
void rxn_qp_fail(struct rxn_qp *qp, enum rxn_fault fault);

/* The next request, which the caller then owns, or NULL. */
struct rxn_send *rxn_sq_fetch(struct rxn_qp *qp);
void rxn_sq_complete(struct rxn_qp *qp, const struct rxn_send *send);

bool rxn_rq_fetch(struct rxn_qp *qp, struct rxn_receive *receive);
/* @last is the message's last packet, or NULL if @receive has an error for its status. */
void rxn_rq_complete(struct rxn_qp *qp, const struct rxn_receive *receive, u32 len,
		     const struct rxn_packet *last);

/* These check key, protection domain, rights and bounds, and return whether all are right. */
bool rxn_memory_check(struct rxn_qp *qp, const struct rxn_sge *range, u32 access);
bool rxn_memory_read(struct rxn_qp *qp, const struct rxn_sge *range, u32 access, u8 *to);
bool rxn_memory_write(struct rxn_qp *qp, const struct rxn_sge *range, u32 access,
		      const struct rxn_data *from);
/* Executes an atomic or an atomic write. */
bool rxn_memory_atomic(struct rxn_qp *qp, const struct rxn_packet *request, u64 *original);
bool rxn_memory_flush(struct rxn_qp *qp, const struct rxn_sge *range, u32 access);

bool rxn_key_invalidate(struct rxn_qp *qp, u32 key, bool remote);
/* Binds a window, or registers a region. */
bool rxn_key_bind(struct rxn_qp *qp, const struct rxn_send *send);

#endif /* RXN_HOST_H */
