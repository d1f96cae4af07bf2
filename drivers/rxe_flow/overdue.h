/* SPDX-License-Identifier: GPL-2.0 */
/* Repeats an ACK that may have crossed rxe's timeout. All of this needs the flow's lock. */
#ifndef RXF_OVERDUE_H
#define RXF_OVERDUE_H

#include "flow.h"

/* Takes note of a response that rxe is about to see. @from_psn was unanswered before it. */
void rxf_overdue_hear(struct rxf_visit *visit, struct sk_buff *skb,
		      const struct rxf_roce *response, u32 from_psn);

/* A retry begins at @psn. */
void rxf_overdue_rewind(struct rxf_visit *visit, u32 psn);

/* rxe has issued @psn. Takes the ACK that it is now to see again, if there is one. */
struct sk_buff *rxf_overdue_issue(struct rxf_flow *flow, u32 psn);

/* No retry can have crossed what rxe has seen, or the connection is over. */
void rxf_overdue_end(struct rxf_flow *flow);

#endif /* RXF_OVERDUE_H */
