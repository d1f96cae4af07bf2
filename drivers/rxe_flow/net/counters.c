// SPDX-License-Identifier: GPL-2.0
#include "counters.h"

#include "port.h"

#define COUNTER(member) { #member, offsetof(struct rxf_counters, member) }

static const struct {
	const char *name;
	size_t offset;
} counters[] = {
	COUNTER(tx_standard_packets),
	COUNTER(tx_extended_packets),
	COUNTER(tx_control_packets),
	COUNTER(tx_batches),
	COUNTER(tx_split_packets),
	COUNTER(tx_read_pieces),
	COUNTER(tx_too_big),
	COUNTER(path_mtu_reports),
	COUNTER(path_mtu_reductions),
	COUNTER(tx_local_drops),
	COUNTER(tx_errors),
	COUNTER(rx_standard_packets),
	COUNTER(rx_extended_packets),
	COUNTER(rx_control_packets),
	COUNTER(rx_out_of_order),
	COUNTER(rx_duplicates),
	COUNTER(rx_malformed),
	COUNTER(rx_bad_checksum),
	COUNTER(rx_policy_drops),
	COUNTER(rx_unknown_flow),
	COUNTER(rx_stale),
	COUNTER(rx_beyond_window),
	COUNTER(rx_hole_timeouts),
	COUNTER(rx_obsolete_responses),
	COUNTER(rx_unreliable_drops),
	COUNTER(rx_trimmed),
	COUNTER(rx_challenged),
	COUNTER(lost_packets),
	COUNTER(trimmed_packets),
	COUNTER(resent_packets),
	COUNTER(tail_probes),
	COUNTER(timeouts),
	COUNTER(rxe_rounds_passed),
	COUNTER(rxe_rounds_suppressed),
	COUNTER(rnr_naks),
	COUNTER(ack_requests_added),
	COUNTER(purged_packets),
	COUNTER(restarts),
	COUNTER(negotiations),
	COUNTER(fallbacks),
	COUNTER(stalls),
	COUNTER(flows_created),
	COUNTER(flows_removed),
	COUNTER(flow_limit_hits),
	COUNTER(memory_limit_hits),
	COUNTER(alloc_failures),
	COUNTER(np_ecn_marked_roce_packets),
	COUNTER(np_cnp_sent),
	COUNTER(rp_cnp_handled),
	COUNTER(rp_cnp_ignored),
};

static_assert(ARRAY_SIZE(counters) * sizeof(u64) == sizeof(struct rxf_counters));

static u64 total(const struct rxf_port *port, size_t offset)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const void *values = per_cpu_ptr(port->counters, cpu);

		sum += READ_ONCE(*(const u64 *)(values + offset));
	}
	return sum;
}

int rxf_counters_list(struct rxf_port *port,
		      int (*put)(void *context, const char *name, u64 value),
		      void *context)
{
	size_t i;
	int err;

	for (i = 0; i < ARRAY_SIZE(counters); i++) {
		err = put(context, counters[i].name, total(port, counters[i].offset));
		if (err)
			return err;
	}

	return put(context, "held_bytes", percpu_counter_sum_positive(&port->held_bytes));
}
