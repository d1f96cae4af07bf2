/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which RC responses rxe sees, and when. All of this needs the flow's lock. */
#ifndef RXF_ANSWER_H
#define RXF_ANSWER_H

#include "flow.h"

/* Takes note of a response. Returns false if rxe must not see it now. */
bool rxf_answer_hear(struct rxf_visit *visit, struct sk_buff *skb,
		     const struct rxf_roce *response);

/* Makes ready for rxe the responses that were kept back, if their time has come. */
void rxf_answer_release(struct rxf_visit *visit);

/* The same for the ACK that overdue.c has kept, now that rxe has issued @psn. */
void rxf_answer_repeat(struct rxf_visit *visit, u32 psn);

#endif /* RXF_ANSWER_H */
