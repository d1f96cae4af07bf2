/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps answers from rxe while it is about to retry. All of this needs the flow's lock. */
#ifndef RXF_REFUSAL_H
#define RXF_REFUSAL_H

#include "flow.h"

/* Takes note of a NAK or RNR NAK. Returns false if rxe must not see it. */
bool rxf_refusal_hear(struct rxf_visit *visit, struct sk_buff *skb,
		      const struct rxf_roce *response);

/* Takes note of any response that rxe is about to see, in case it acts as a NAK. */
void rxf_refusal_infer(struct rxf_visit *visit, struct sk_buff *skb,
		       const struct rxf_roce *response);

/* Returns whether rxe must not see @skb now. The caller still owns it. */
bool rxf_refusal_defer(struct rxf_visit *visit, struct sk_buff *skb,
		       const struct rxf_roce *response);

/* Takes the next answer that has waited in vain, if there is one. */
struct sk_buff *rxf_refusal_release(struct rxf_visit *visit);

/* The retry has begun, or the connection is over. */
void rxf_refusal_end(struct rxf_flow *flow);

#endif /* RXF_REFUSAL_H */
