/* SPDX-License-Identifier: GPL-2.0 */
/* Living with rxe's own retransmitter. All of this needs the flow's lock. */
#ifndef RXF_RETRY_H
#define RXF_RETRY_H

#include "flow.h"

/* Takes note of an RC packet from rxe. Returns false if it is not to be sent. */
bool rxf_retry_admit(struct rxf_visit *visit, const struct sk_buff *skb);

/* The same for the middle of a request, if it is all routine. If not, false. */
static inline bool rxf_retry_continue(struct rxf_visit *visit, const struct rxf_roce *roce)
{
	struct rxf_retry *retry = &visit->flow->retry;

	if (retry->repeating[RXF_REQUESTS] || visit->flow->watch.doomed ||
	    !rxf_requester_continue(&retry->requester, roce))
		return false;
	retry->issued_ns = visit->now_ns;
	return true;
}

/* Whether rxe, having issued @last, goes on with its message at once. */
static inline bool rxf_retry_expects_more(const struct rxf_flow *flow,
					  const struct rxf_roce *last)
{
	return rxf_roce_continues(last) &&
	       (last->kind != RXF_ROCE_REQUEST ||
		rxf_psn_diff(last->psn, flow->retry.requester.unacked_psn) <
			RXF_RXE_PSN_WINDOW);
}

/* Whether a QP with these PSNs can be the one whose packets the flow holds. */
bool rxf_retry_agrees(const struct rxf_flow *flow, u32 sq_psn, u32 rq_psn,
		      u64 asked_ns);

#endif /* RXF_RETRY_H */
