/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns work requests into packets, and responses into completions. It keeps no packet:
 * after a NAK, a gap in the responses or a timeout it goes back N and makes them again.
 *
 *	head                       cursor        tail
 *	  | sent in this round      | to be sent   |
 *	unacked_psn              send_psn       end_psn
 *
 * A request is fetched only when all before it have been sent. PSNs are counted in 32
 * bits here, because one message can take half of the 24 that the wire has.
 */
#ifndef RXN_REQUESTER_H
#define RXN_REQUESTER_H

#include "host.h"
#include "rxe_flow/proto/timers.h"

/* With a retry_cnt of 7 a QP outlasts any outage that is shorter. Stock rxe never gives up. */
#define RXN_PATIENCE_NS (10ULL * NSEC_PER_SEC)

struct rxn_requester {
	struct rxn_qp *qp;
	const struct rxn_attr *attr;

	/* The caller sets these three, at any time. */
	u32 window; /* in PSNs */
	bool fetching; /* new requests may begin */
	bool failed;

	struct rxn_send *head, *cursor, *tail;
	struct rxn_send *awaited; /* the oldest that needs a result */
	u32 count;
	u32 unacked_psn;
	u32 send_psn;
	u32 asked_psn; /* an answer is owed up to here, in this round */
	u32 fresh_psn; /* never sent from here on */
	u32 read_psn; /* no READ has been sent from here on */
	u32 end_psn;
	u64 quiet_ns; /* the ACK timer runs from here */
	u64 heard_ns; /* the peer's last sign of life, or when the queue was last empty */
	u64 resume_ns; /* after an RNR NAK, nothing is sent until then */
	u32 timeouts; /* since the last progress */
	u8 rnr_naks; /* the same */
	u8 results; /* asked for in this round, and not yet whole */
	bool retrying; /* it has gone back, and got no further since */
	bool probing; /* only the oldest packet is sent */
	bool renewed; /* @timeouts has been cleared without progress */
	bool empty_read; /* the last READ sent was */
};

enum rxn_verdict {
	RXN_OBSOLETE, /* the response said nothing new */
	RXN_MISFIT, /* it is not what the request at its PSN calls for */
	RXN_TAKEN,
	RXN_LOSS, /* the requester has gone back to unacked_psn */
	RXN_NOT_READY, /* it has gone back, and waits until resume_ns */
};

/* Only while it holds no request. */
void rxn_requester_start(struct rxn_requester *requester, u32 psn);

/*
 * Completes what is done, fetches, and executes local requests. Call it after every
 * change. Returns whether it stopped short, to bound its work.
 */
bool rxn_requester_advance(struct rxn_requester *requester, u64 now_ns);

/* The packets that are left of the request at the cursor, or 0 if none may be sent now. */
u32 rxn_requester_ready(const struct rxn_requester *requester, u64 now_ns);

/*
 * These three need a packet to be ready. @max_payload is a multiple of the MTU. A failed
 * read ends its request with an error.
 */
void rxn_requester_next(const struct rxn_requester *requester, struct rxn_packet *packet,
			u32 max_payload);
bool rxn_requester_read(struct rxn_requester *requester, const struct rxn_packet *packet, u8 *to);
void rxn_requester_sent(struct rxn_requester *requester, const struct rxn_packet *packet,
			u64 now_ns);

enum rxn_verdict rxn_requester_receive(struct rxn_requester *requester,
				       const struct rxn_packet *response, u64 now_ns);

/* Goes back to unacked_psn. With @probe, it sends one packet until there is progress. */
void rxn_requester_rewind(struct rxn_requester *requester, bool probe, u64 now_ns);

/*
 * Keeps from the ACK timer the time that the flow has added: all up to @progress_ns,
 * @paused_ns more, and any for which no answer was owed while the next packet was @paced.
 */
void rxn_requester_excuse(struct rxn_requester *requester, u64 progress_ns, u64 paused_ns,
			  bool paced, u64 now_ns);

/* The ACK timer has run out. Returns whether the retries are spent. */
bool rxn_requester_expire(struct rxn_requester *requester, u64 now_ns);

/* The flow has taken another way, which gets its own retries. Once until there is progress. */
void rxn_requester_renew(struct rxn_requester *requester);

/* Ends the oldest request with @status, and fails the QP. */
void rxn_requester_abort(struct rxn_requester *requester, enum rxn_status status);

/* Takes out the oldest request of a requester that has failed, for the caller to free. */
struct rxn_send *rxn_requester_pop(struct rxn_requester *requester);

static inline bool rxn_requester_is_full(const struct rxn_requester *requester)
{
	return requester->send_psn - requester->unacked_psn >= requester->window;
}

#endif /* RXN_REQUESTER_H */
