/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What RoGUE and RCC know of a path: its round trip when empty, its loss rate,
 * and a summary of each round.
 */
#ifndef RXF_DELAY_H
#define RXF_DELAY_H

#include "rxe_flow/cc/cc.h"

#define RXF_LOSS_ONE 65536 /* a loss rate of 100% */

/* About one round trip's samples. */
struct rxf_round {
	u32 rtt_ns; /* the least, which jitter and slow lanes leave alone */
	u32 acked_bytes;
	u32 lost_bytes; /* or trimmed */
	u32 marked_bytes;
	bool window_used;
	bool backlog; /* the flow had more to send */
	bool drained; /* a drain has disturbed it */
};

/* All zeroes is a valid start. */
struct rxf_delay {
	struct rxf_round round; /* under way */
	u32 loss_rate; /* of RXF_LOSS_ONE, smoothed */
	bool confirmed; /* the last drain came down to the base, and no further */
	u64 round_end_ns;
	u32 base_ns; /* 0 before the first sample */
	u32 low_ns; /* the least round trip since the last periodic drain */
	u32 last_ns; /* the latest */
	u32 usual_ns; /* smoothed over rounds that no drain disturbed */
	u32 stall_ns; /* the longest of late */
	u64 last_at_ns; /* when the latest was taken */
	u64 low_at_ns; /* when the queue was last at its lowest */
	u64 deaf_until_ns; /* no jump or dip starts a drain until then */
	u64 calm_until_ns; /* losses until then predate the last cut */
	u64 drain_end_ns;
	u64 drain_rate_bps; /* 0 unless draining */
	u64 seasoned_ns; /* from then on, the base has been through a drain */
};

/* Returns true, with the summary in @round, if @sample ends a round. */
bool rxf_delay_sample(struct rxf_delay *delay, const struct rxf_cc *cc,
		      const struct rxf_cc_env *env,
		      const struct rxf_cc_sample *sample,
		      struct rxf_round *round);

/* Slows the flow until its part of the queue should be gone. */
void rxf_delay_drain(struct rxf_delay *delay, const struct rxf_cc *cc,
		     const struct rxf_cc_env *env);

/* The pacing rate for the flow's window, or for the drain under way. */
u64 rxf_delay_rate(struct rxf_delay *delay, const struct rxf_cc *cc,
		   const struct rxf_cc_env *env);

/* Whether the window is so small that the flow may be one of many. */
bool rxf_delay_crowded(const struct rxf_cc *cc, const struct rxf_cc_env *env);

/*
 * Whether @round's losses are congestion even if no queue shows: they have been
 * above @percent of late, or a small window holds the flow back.
 */
bool rxf_delay_overload(const struct rxf_delay *delay, const struct rxf_cc *cc,
			const struct rxf_cc_env *env,
			const struct rxf_round *round, u32 percent);

/*
 * Cuts the window for loss, towards @bytes but by half at most. Returns false,
 * and does nothing, if the last cut has yet to take effect.
 */
bool rxf_delay_cut(struct rxf_delay *delay, struct rxf_cc *cc,
		   const struct rxf_cc_env *env, u64 bytes);

static inline bool rxf_delay_draining(const struct rxf_delay *delay)
{
	return delay->drain_rate_bps != 0;
}

/* The part of @rtt_ns that was spent in queues. */
static inline u32 rxf_delay_queue(const struct rxf_delay *delay, u32 rtt_ns)
{
	return rtt_ns > delay->base_ns ? rtt_ns - delay->base_ns : 0;
}

#endif /* RXF_DELAY_H */
