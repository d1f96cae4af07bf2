/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Standard mode's view of the path, from RC's own responses: how many PSNs are
 * in flight, and how long they take. A READ counts as its responses.
 */
#ifndef RXF_METER_H
#define RXF_METER_H

#include "rtt.h"

#define RXF_METER_TIMED 4

/* All zeroes is "nothing sent". */
struct rxf_meter {
	u64 sent_ns[RXF_METER_TIMED];
	u32 timed_psn[RXF_METER_TIMED]; /* oldest first */
	u32 unacked_psn;
	u32 next_psn;
	u32 fresh_psn; /* never sent before; a resent PSN times nothing */
	u8 timed;
	bool started;
};

/* @answered: the peer responds to this packet at once. */
void rxf_meter_sent(struct rxf_meter *meter, u32 psn, u32 span, bool answered,
		    u64 now_ns);

/* Returns the PSNs newly acknowledged, and sets @rtt_ns to a sample or 0. */
u32 rxf_meter_acked(struct rxf_meter *meter, u32 psn, struct rxf_rtt *rtt,
		    u32 *rtt_ns, u64 now_ns);

/* The requester has gone back to @psn and given up on all that was in flight. */
void rxf_meter_rewind(struct rxf_meter *meter, u32 psn);

u32 rxf_meter_inflight(const struct rxf_meter *meter);

#endif /* RXF_METER_H */
