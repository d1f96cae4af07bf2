/* SPDX-License-Identifier: GPL-2.0 */
/*
 * rxe answers a repeated READ in full. If the requester has timed out only because the
 * first answer is held up in this module, that would queue it a second time.
 */
#ifndef RXF_RESPONDER_H
#define RXF_RESPONDER_H

#include "rxe_flow/proto/header.h"

/* All zeroes is "nothing seen". */
struct rxf_responder {
	u32 request_psn; /* of the last that arrived */
	u32 result_psn; /* of the last that rxe issued */
	bool has_result;
	bool suppressing; /* in this round of the requester's */
};

static inline void rxf_responder_result(struct rxf_responder *responder, u32 psn)
{
	responder->result_psn = psn;
	responder->has_result = true;
}

/* Whether @request begins a retry. If so, set @suppressing. */
static inline bool rxf_responder_is_retry(const struct rxf_responder *responder,
					  const struct rxf_roce *request)
{
	return responder->has_result && rxf_psn_diff(request->psn, responder->request_psn) <= 0;
}

/* Returns whether rxe is to see @request. */
static inline bool rxf_responder_admit(struct rxf_responder *responder,
				       const struct rxf_roce *request)
{
	responder->request_psn = request->psn;
	if (responder->suppressing && rxf_psn_diff(request->psn, responder->result_psn) > 0)
		responder->suppressing = false;
	return !responder->suppressing || !rxf_wants_result(request->opcode);
}

#endif /* RXF_RESPONDER_H */
