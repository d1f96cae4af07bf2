// SPDX-License-Identifier: GPL-2.0
/* The counters of a port's priorities, under mlx5's names where it has them. */
#include "private.h"

enum {
	PRIO_RX_PACKETS,
	PRIO_RX_BYTES,
	PRIO_TX_PACKETS,
	PRIO_TX_BYTES,
	PRIO_RX_PAUSE,
	PRIO_RX_PAUSE_DURATION,
	PRIO_RX_PAUSE_TRANSITION,
	PRIO_TX_PAUSE,
	PRIO_TX_PAUSE_DURATION,
	PRIO_COUNTERS
};

/* The priority goes between the two parts. Durations are in microseconds. */
static const char *const prio_names[PRIO_COUNTERS][2] = {
	[PRIO_RX_PACKETS] = { "rx", "packets" },
	[PRIO_RX_BYTES] = { "rx", "bytes" },
	[PRIO_TX_PACKETS] = { "tx", "packets" },
	[PRIO_TX_BYTES] = { "tx", "bytes" },
	[PRIO_RX_PAUSE] = { "rx", "pause" },
	[PRIO_RX_PAUSE_DURATION] = { "rx", "pause_duration" },
	[PRIO_RX_PAUSE_TRANSITION] = { "rx", "pause_transition" },
	[PRIO_TX_PAUSE] = { "tx", "pause" },
	[PRIO_TX_PAUSE_DURATION] = { "tx", "pause_duration" },
};

enum {
	PORT_RX_STORMS,
	PORT_RX_RESTORES,
	PORT_TX_STALLS,
	PORT_TX_RESTORES,
	PORT_TRUNCATED,
	PORT_FOREIGN,
	PORT_DISABLED,
	PORT_UNTRACKED,
	PORT_COUNTERS
};

static const char *const port_names[PORT_COUNTERS] = {
	[PORT_RX_STORMS] = "rx_pause_storm_error_events",
	[PORT_RX_RESTORES] = "rx_pause_storm_restore_events",
	[PORT_TX_STALLS] = "tx_pause_storm_error_events",
	[PORT_TX_RESTORES] = "tx_pause_storm_restore_events",
	[PORT_TRUNCATED] = "rx_pause_truncated_frames",
	[PORT_FOREIGN] = "rx_pause_foreign_frames",
	[PORT_DISABLED] = "rx_pause_disabled_frames",
	[PORT_UNTRACKED] = "rx_backlog_untracked_packets",
};

static void read_traffic(struct rxf_port *port, u8 prio, u64 *values)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct rxf_prio_traffic *traffic = per_cpu_ptr(port->traffic, cpu);

		values[PRIO_RX_PACKETS] += READ_ONCE(traffic->rx[prio].packets);
		values[PRIO_RX_BYTES] += READ_ONCE(traffic->rx[prio].bytes);
		values[PRIO_TX_PACKETS] += READ_ONCE(traffic->tx[prio].packets);
		values[PRIO_TX_BYTES] += READ_ONCE(traffic->tx[prio].bytes);
	}
}

/* These two also add the priority's part to the port's @totals. */
static void read_pause(struct rxf_pfc_pause *pause, u8 prio, u64 *values,
		       u64 *totals)
{
	const struct rxf_pause_rx *rx = &pause->prio[prio];

	read_seqlock_excl_bh(&pause->lock);
	values[PRIO_RX_PAUSE] = rx->frames;
	values[PRIO_RX_PAUSE_DURATION] =
		ktime_to_us(rxf_pause_rx_total_ns(rx, ktime_get_ns()));
	values[PRIO_RX_PAUSE_TRANSITION] = rx->transitions;
	totals[PORT_RX_STORMS] += rx->storms;
	totals[PORT_RX_RESTORES] += rx->restores;
	totals[PORT_TRUNCATED] = pause->truncated_frames;
	totals[PORT_FOREIGN] = pause->foreign_frames;
	totals[PORT_DISABLED] = pause->disabled_frames;
	read_sequnlock_excl_bh(&pause->lock);
}

static void read_backlog(struct rxf_pfc_backlog *backlog, u8 prio, u64 *values,
			 u64 *totals)
{
	const struct rxf_pause_tx *tx = &backlog->prio[prio];

	spin_lock_bh(&backlog->lock);
	values[PRIO_TX_PAUSE] = backlog->frames[prio];
	values[PRIO_TX_PAUSE_DURATION] =
		ktime_to_us(rxf_pause_tx_total_ns(tx, ktime_get_ns()));
	totals[PORT_TX_STALLS] += tx->stalls;
	totals[PORT_TX_RESTORES] += tx->restores;
	totals[PORT_UNTRACKED] = backlog->untracked_packets;
	spin_unlock_bh(&backlog->lock);
}

int rxf_pfc_counters(struct rxf_port *port,
		     int (*put)(void *context, const char *name, u64 value),
		     void *context)
{
	u64 totals[PORT_COUNTERS] = {};
	unsigned int i;
	char name[32];
	int err = 0;
	u8 prio;

	for (prio = 0; prio < RXF_PRIO_COUNT && !err; prio++) {
		u64 values[PRIO_COUNTERS] = {};

		read_traffic(port, prio, values);
		read_pause(&port->pfc->pause, prio, values, totals);
		read_backlog(&port->pfc->backlog, prio, values, totals);
		for (i = 0; i < PRIO_COUNTERS && !err; i++) {
			snprintf(name, sizeof(name), "%s_prio%u_%s",
				 prio_names[i][0], prio, prio_names[i][1]);
			err = put(context, name, values[i]);
		}
	}

	for (i = 0; i < PORT_COUNTERS && !err; i++)
		err = put(context, port_names[i], totals[i]);
	return err;
}
