/* SPDX-License-Identifier: GPL-2.0 */
/* What the codes for RC's waits stand for. */
#ifndef RXF_TIMERS_H
#define RXF_TIMERS_H

#include "common/pure.h"

/* As a count of RNR retries. rxe reads retry_cnt so too, though the standard does not. */
#define RXF_RETRY_FOR_EVER 7
#define RXF_TIMER_CODES 32
#define RXF_TIMEOUT_UNIT_NS 4096ULL
/* A QP with no timeout never fails, but what nobody answers is still sent again. */
#define RXF_UNTIMED_RETRY_NS (10ULL * NSEC_PER_SEC)

/* The 32 waits alternately grow by a half and a third, from 10 us. 0 is the longest. */
static inline u32 rxf_rnr_wait_ns(u8 syndrome)
{
	u32 code = syndrome % RXF_TIMER_CODES ?: RXF_TIMER_CODES;

	return ((code % 2 ? 15U : 10U) << code / 2) * (u32)NSEC_PER_USEC;
}

/* Never shorter than stock rxe's, which rounds down to whole ticks and fires up to one later. */
static inline u64 rxf_ack_timeout_ns(u8 timeout, u32 tick_ns)
{
	u64 timeout_ns = RXF_TIMEOUT_UNIT_NS << timeout;

	if (!timeout)
		return RXF_UNTIMED_RETRY_NS;
	return (timeout_ns > tick_ns ? timeout_ns : tick_ns) + tick_ns;
}

#endif /* RXF_TIMERS_H */
