/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Executes requests as they arrive, and makes responses as they are asked for. So a READ
 * holds no memory, and reads each part as that part leaves. As on a NIC, only a fence
 * keeps a later request from changing what it reads.
 *
 * Results leave in order. One ACK or NAK follows them, and stands for all earlier ones.
 */
#ifndef RXN_RESPONDER_H
#define RXN_RESPONDER_H

#include "host.h"

#define RXN_GRH_LEN 40

/* A READ, an atomic, a flush or an atomic write, kept in case it is asked for again. */
struct rxn_result {
	union {
		struct rxn_sge source; /* empty but for a READ */
		u64 original;
	};
	u32 psn;
	u32 msn;
	/* In packets from @psn. Those from @next to @stop are owed. */
	u32 start;
	u32 next;
	u32 stop;
	bool atomic;
	bool repeated;
};

struct rxn_responder {
	struct rxn_qp *qp;
	const struct rxn_attr *attr;
	bool failed; /* the caller may set it. What is owed is still sent */

	u32 psn; /* the one expected */
	u32 msn;
	bool refusing; /* a NAK has asked for @psn, so later ones draw no other */

	/* The message in progress. */
	u16 operation; /* RXN_SEND, RXN_WRITE or 0 */
	u32 placed; /* bytes */
	struct rxn_sge target; /* of a WRITE */
	bool has_receive; /* it stays for the next message if this one is dropped */

	/* A ring. The indexes run on, and are masked. */
	struct rxn_result *results;
	u32 mask;
	u32 oldest_owed;
	u32 end;
	u32 kept;
	u32 owed_packets;

	u32 ack_psn;
	u8 syndrome;
	bool owes_ack;

	struct rxn_receive receive;
};

/* @results has @count entries, a power of two, and stays the caller's. Only RC needs any. */
void rxn_responder_start(struct rxn_responder *responder, u32 psn, struct rxn_result *results,
			 u32 count);

/* Takes an RC or UC request. Returns false if it is UC's, and has been dropped. */
bool rxn_responder_receive(struct rxn_responder *responder, const struct rxn_packet *request);

/* Takes a UD packet that has the right Q_Key. Returns false if it has been dropped. */
bool rxn_responder_datagram(struct rxn_responder *responder, const struct rxn_packet *packet,
			    const u8 *grh);

static inline u32 rxn_responder_ready(const struct rxn_responder *responder)
{
	return responder->owed_packets + responder->owes_ack;
}

/*
 * These three need a packet to be ready. @max_payload is a multiple of the MTU. After a
 * failed read, the next is a NAK.
 */
void rxn_responder_next(const struct rxn_responder *responder, struct rxn_packet *packet,
			u32 max_payload);
bool rxn_responder_read(struct rxn_responder *responder, const struct rxn_packet *packet, u8 *to);
void rxn_responder_sent(struct rxn_responder *responder, const struct rxn_packet *packet);

/* The responses from @psn on will not arrive, nor with @ack the last ACK or NAK. */
void rxn_responder_rewind(struct rxn_responder *responder, u32 psn, bool ack);

/* Sends nothing of what is owed. */
void rxn_responder_forget(struct rxn_responder *responder);

/* Completes a receive that has been fetched, as flushed. */
void rxn_responder_flush(struct rxn_responder *responder);

#endif /* RXN_RESPONDER_H */
