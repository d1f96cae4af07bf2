/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Splits large READs at the requester. A responder emits all of a READ at once,
 * so asking for it piece by piece is the only back-pressure there is.
 *
 * A responder remembers only its last few READs, and repeats nothing that is not
 * part of one of them. Three rules follow:
 *
 *  - Pieces end at fixed PSN multiples, so that a retry is cut as the original was.
 *  - A READ that may ever have left whole is never cut.
 *  - While a piece is outstanding, no request leaves that would push it, or
 *    anything before it, out of the responder's memory.
 */
#ifndef RXF_ROCE_READ_H
#define RXF_ROCE_READ_H

#include "rxe_flow/proto/header.h"

#define RXF_READ_PIECE_PSNS 256
/* No path MTU makes more than one piece of a READ of this size. */
#define RXF_READ_SMALL_BYTES (RXF_READ_PIECE_PSNS * RXF_MIN_MTU)

struct rxf_read_split {
	u32 end_psn; /* of the whole READ, which names it in a retry */
	u32 cut_psn; /* the highest at which it has been cut */
	bool used;
	bool open; /* responses from before @cut_psn are outstanding */
};

/* All zeroes is "nothing seen". */
struct rxf_reads {
	/* The first PSN of each request that awaits a result: a ring, on demand. */
	u32 *starts;
	u32 heard; /* responses to the oldest, in order */
	u16 count;
	u8 head;

	bool started;
	u32 fresh_psn; /* no READ from here on has left whole */
	u32 seen; /* PSNs before that, up to a limit */

	/* rxe's PSN window has room for no third. The latest used comes first. */
	struct rxf_read_split splits[2];
};

/* What is known of the QP. */
struct rxf_read_terms {
	u32 mtu; /* 0: not known, so nothing is cut or followed */
	u32 depth; /* its max_rd_atomic */
	bool inherited; /* it may have sent requests that were not seen here */
	bool leaving; /* cut only what has been cut before */
};

/* Whether a retry by rxe would still have to be cut. */
static inline bool rxf_reads_open(const struct rxf_reads *reads)
{
	return reads->splits[0].open || reads->splits[1].open;
}

/*
 * Takes each request in turn. Returns 0 if it may leave as it is, or else the
 * PSNs of a piece that may; the rest of the READ is then the next request. After
 * -EAGAIN or -ENOMEM, try the same one again later.
 */
int rxf_reads_admit(struct rxf_reads *reads, const struct rxf_roce *request,
		    const struct rxf_read_terms *terms);

/* Takes a response that rxe is sure to take too, if it is the next in order. */
void rxf_reads_hear(struct rxf_reads *reads, const struct rxf_roce *response);

/* Whether @response is a plain ACK in the place of the result that is due. */
bool rxf_reads_displaced(const struct rxf_reads *reads, const struct rxf_roce *response);

/* Whether @response is for a later request than the one whose result is due, at @due_psn. */
bool rxf_reads_overtaken(const struct rxf_reads *reads, const struct rxf_roce *response,
			 u32 *due_psn);

/* rxe goes back to @psn, so it has everything before that. */
void rxf_reads_rewind(struct rxf_reads *reads, u32 psn);

/* Frees the ring if it holds nothing. */
void rxf_reads_shrink(struct rxf_reads *reads);

/* The connection has ended. Frees the ring. */
void rxf_reads_forget(struct rxf_reads *reads);

/*
 * Makes the READ request at @bth ask for @bytes, from @skip_psns MTUs further
 * on. The ICRC is left to the caller.
 */
void rxf_read_narrow(u8 *bth, u32 mtu, u32 skip_psns, u32 bytes);

#endif /* RXF_ROCE_READ_H */
