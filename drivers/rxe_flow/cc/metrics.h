/* SPDX-License-Identifier: GPL-2.0 */
/* What the flows between two addresses have learnt of their path. */
#ifndef RXF_METRICS_H
#define RXF_METRICS_H

#include "common/pure.h"

/* How long a window, or a loss, says something about the path. */
#define RXF_METRICS_LIFETIME_NS (60ULL * NSEC_PER_SEC)

/*
 * All zeroes is "nothing". These are hints, so flows read and write them with no lock, and
 * write no more often than they must. A lost update costs a little speed at most.
 */
struct rxf_metrics {
	u64 rtt_at_ns; /* when @rtt_ns was measured */
	u64 lossy_until_ns; /* a packet has been lost of late */
	u64 min_expires_ns;
	u64 window_expires_ns;
	u64 batch_expires_ns; /* soon after the last batch */
	u64 start_ns; /* when the newest flow began to send */
	u32 starts; /* flows that began then, or each within a round trip or two of the next */
	u32 rtt_ns; /* the longest of the last round trip or so */
	u32 min_rtt_ns;
	u32 window_bytes; /* that new flows may share */
	u32 batch_ns; /* what sending a full batch takes this host */
};

#endif /* RXF_METRICS_H */
