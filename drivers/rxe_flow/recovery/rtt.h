/* SPDX-License-Identifier: GPL-2.0 */
/* A flow's round trip, smoothed as in RFC 6298. */
#ifndef RXF_RTT_H
#define RXF_RTT_H

#include "common/pure.h"

/* All zeroes is "no sample yet". */
struct rxf_rtt {
	u64 min_expires_ns;
	/* What was sent before this met a pause, and times nothing. */
	u64 valid_from_ns;
	u32 smoothed_ns;
	u32 variation_ns;
	u32 min_ns;
	u32 expected_ns; /* from elsewhere, until the first sample; 0: unknown */
};

/*
 * Takes the round trip of a packet sent at @sent_ns, of which the peer used
 * @held_ns. Returns it, or 0 if it cannot be used.
 */
u32 rxf_rtt_sample(struct rxf_rtt *rtt, u64 sent_ns, u64 held_ns, u64 now_ns);

/* How long silence may last before a probe, after @probes unanswered ones. */
u64 rxf_rtt_probe_ns(const struct rxf_rtt *rtt, u32 probes);

#endif /* RXF_RTT_H */
