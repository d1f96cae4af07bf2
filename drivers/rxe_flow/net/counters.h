/* SPDX-License-Identifier: GPL-2.0 */
/* A port's counters. Documentation/counters.md says what each one means. */
#ifndef RXF_COUNTERS_H
#define RXF_COUNTERS_H

#include <linux/percpu.h>

#include "common/prio_map.h"

/* One for each CPU. The names reach user space, so never change one. */
struct rxf_counters {
	u64 tx_standard_packets;
	u64 tx_extended_packets;
	u64 tx_control_packets;
	u64 tx_batches;
	u64 tx_split_packets;
	u64 tx_read_pieces;
	u64 tx_too_big;
	u64 path_mtu_reports;
	u64 path_mtu_reductions;
	u64 tx_local_drops;
	u64 tx_errors;
	u64 rx_standard_packets;
	u64 rx_extended_packets;
	u64 rx_control_packets;
	u64 rx_out_of_order;
	u64 rx_duplicates;
	u64 rx_malformed;
	u64 rx_bad_checksum;
	u64 rx_policy_drops;
	u64 rx_unknown_flow;
	u64 rx_stale;
	u64 rx_beyond_window;
	u64 rx_hole_timeouts;
	u64 rx_obsolete_responses;
	u64 rx_unreliable_drops;
	u64 rx_trimmed;
	u64 rx_challenged;
	u64 lost_packets;
	u64 trimmed_packets;
	u64 resent_packets;
	u64 tail_probes;
	u64 timeouts;
	u64 rxe_rounds_passed;
	u64 rxe_rounds_suppressed;
	u64 rnr_naks;
	u64 ack_requests_added;
	u64 purged_packets;
	u64 restarts;
	u64 negotiations;
	u64 fallbacks;
	u64 stalls;
	u64 flows_created;
	u64 flows_removed;
	u64 flow_limit_hits;
	u64 memory_limit_hits;
	u64 alloc_failures;
	u64 np_ecn_marked_roce_packets;
	u64 np_cnp_sent;
	u64 rp_cnp_handled;
	u64 rp_cnp_ignored;
};

struct rxf_traffic {
	u64 packets;
	u64 bytes;
};

/* One for each CPU. */
struct rxf_prio_traffic {
	struct rxf_traffic rx[RXF_PRIO_COUNT];
	struct rxf_traffic tx[RXF_PRIO_COUNT];
};

static inline void rxf_count_traffic(struct rxf_traffic __percpu *traffic, u32 packets,
				     u32 bytes)
{
	this_cpu_add(traffic->packets, packets);
	this_cpu_add(traffic->bytes, bytes);
}

#define rxf_count_add(port, name, n) this_cpu_add((*(port)->counters).name, n)
#define rxf_count(port, name) rxf_count_add(port, name, 1)

struct rxf_port;

/*
 * Calls @put for each counter of @port, and for the gauge "held_bytes", until it
 * returns an error. Does not sleep.
 */
int rxf_counters_list(struct rxf_port *port,
		      int (*put)(void *context, const char *name, u64 value),
		      void *context);

#endif /* RXF_COUNTERS_H */
