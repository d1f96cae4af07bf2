/* SPDX-License-Identifier: GPL-2.0 */
/* Spaces a flow's packets at its controller's rate. */
#ifndef RXF_PACER_H
#define RXF_PACER_H

#include "common/pure.h"

/* A timer that fires late by less than this costs no throughput. */
#define RXF_CATCH_UP_NS (100 * NSEC_PER_USEC)
/* The largest UDP payload of a batch, which IP's 16-bit length must hold. */
#define RXF_MAX_BATCH_BYTES 65000

/*
 * The gap is worked out from the last departure on demand, so that a new rate
 * applies to the gap that is running. All zeroes is ready to send.
 */
struct rxf_pacer {
	u64 sent_ns;
	u32 sent_bytes;
};

/* When the next packet may leave. A rate of 0 is no limit. */
u64 rxf_pacer_due_ns(const struct rxf_pacer *pacer, u64 rate_bps);

/* @due_ns is what rxf_pacer_due_ns() gave for these bytes. */
void rxf_pacer_sent(struct rxf_pacer *pacer, u64 due_ns, u32 bytes, u64 now_ns);

/* How many bytes may leave back to back at this rate. */
u32 rxf_pacer_burst(u64 rate_bps);

/* The most that one batch should carry, if @burst_bytes may leave at once. 0: do not batch. */
u32 rxf_pacer_batch(u32 burst_bytes, u32 window_bytes, u32 packet_bytes);

#endif /* RXF_PACER_H */
