/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows the PSNs of one RC QP. rxe announces neither a retry nor a reset, so
 * both are inferred from the order in which it issues packets.
 */
#ifndef RXF_PSN_H
#define RXF_PSN_H

#include "rxe_flow/proto/header.h"

/* rxe issues no request further than this ahead of the last ACK. */
#define RXF_RXE_PSN_WINDOW 128
/* Requests are remembered for twice that. */
#define RXF_PSN_HISTORY (2 * RXF_RXE_PSN_WINDOW)

enum rxf_psn_step {
	RXF_PSN_NEXT,
	RXF_PSN_REWIND, /* the first packet of a retry, or of a replay */
	RXF_PSN_RELAPSE, /* a rewind, as a QP reconnected at its old PSN makes */
	RXF_PSN_JUMP, /* cannot belong to the same connection */
};

/* Why the requester is about to go back. */
enum rxf_psn_cause {
	RXF_CAUSE_TIMEOUT,
	RXF_CAUSE_NAK,
	RXF_CAUSE_RNR,
};

/* A request whose span is worked out late: the MTU may not be known yet. */
struct rxf_psn_mark {
	u32 psn;
	u32 read_bytes;
};

/* The QP as a requester. All zeroes is "nothing seen". */
struct rxf_requester {
	struct rxf_psn_mark last; /* issued most recently */
	struct rxf_psn_mark top; /* the highest issued */
	u32 unacked_psn;
	u32 origin_psn; /* where the connection began, as far as can be told */
	u32 result_psn; /* the highest READ response, if @reading */
	u32 back_psn; /* where the last retry began */
	u32 plain_psn; /* from the last rewind up to here, all is WRITE or SEND */
	u8 cause; /* enum rxf_psn_cause */
	bool started;
	bool reading; /* rxe may be amid a READ's responses */
	bool rewound; /* @plain_psn is valid */
	bool retrying; /* it has gone back for a loss, and got no further since */
	bool settled; /* it has been answered, or has gone back, before */
	bool gone_back;
	u8 shapes[RXF_PSN_HISTORY]; /* by PSN: the opcode, and whether it was empty */
};

/* The QP as a responder. All zeroes is "nothing seen". */
struct rxf_responder {
	u32 last_psn;
	u32 top_psn; /* the highest answered */
	u32 acked_psn; /* of the last plain ACK, if @acked */
	u32 executed_psn; /* the QP expects no lower PSN, if @executed */
	bool started;
	bool acked;
	bool executed;
};

/* Whether @psn ends a WRITE or SEND of several packets. */
bool rxf_requester_is_tail(const struct rxf_requester *requester, u32 psn);

/*
 * Whether @request, not yet noted, begins a retry that is one PSN late. rxe then takes
 * the rest of a message that has no rest for a new message, and renumbers all the others.
 */
bool rxf_requester_is_shifted(const struct rxf_requester *requester,
			      const struct rxf_roce *request);

/* In these, @mtu is the QP's path MTU, or 0 while that is unknown. */

enum rxf_psn_step rxf_requester_issue(struct rxf_requester *requester,
				      const struct rxf_roce *request, u32 mtu);

/* The same for the middle of a message that follows the highest issued. If not, false. */
static inline bool rxf_requester_continue(struct rxf_requester *requester,
					  const struct rxf_roce *request)
{
	u32 psn = request->psn;

	if (psn != rxf_psn_add(requester->top.psn, 1) || requester->top.read_bytes ||
	    requester->last.psn != requester->top.psn || !requester->started ||
	    requester->rewound)
		return false;

	requester->shapes[psn % RXF_PSN_HISTORY] = request->opcode;
	requester->last.psn = psn;
	requester->top.psn = psn;
	return true;
}

/* Whether a NAK or RNR NAK, not yet heard, may make rxe go back. */
bool rxf_requester_may_heed(const struct rxf_requester *requester,
			    const struct rxf_roce *refusal, u32 mtu);

/* Whether rxe may go back for the result at @psn, once a later request's response comes. */
bool rxf_requester_may_miss(const struct rxf_requester *requester, u32 psn, u32 mtu);

/* Returns false if rxe must not see @response. */
bool rxf_requester_hear(struct rxf_requester *requester,
			const struct rxf_roce *response, u32 mtu);

/*
 * For a @response that rxe must not see: finds a lower PSN that it acknowledges
 * too, and that is safe. Without that, a slow retry might never be answered.
 */
bool rxf_requester_salvage(const struct rxf_requester *requester,
			   const struct rxf_roce *response, u32 mtu, u32 *psn);

/* The PSN that rxe will issue next. */
u32 rxf_requester_next(const struct rxf_requester *requester, u32 mtu);

/* Whether a retry has yet to reach the highest PSN issued before it. */
bool rxf_requester_behind(const struct rxf_requester *requester);

/* Whether rxe has to wait for an ACK before it issues more. */
bool rxf_requester_full(const struct rxf_requester *requester, u32 mtu);

/* A replay may go back any distance, so only an ACK can show a jump. */
enum rxf_psn_step rxf_responder_issue(struct rxf_responder *responder,
				      const struct rxf_roce *response);

#endif /* RXF_PSN_H */
