/* SPDX-License-Identifier: GPL-2.0 */
/* Between the files of this folder. Starting, stopping and configuring need RTNL. */
#ifndef RXF_PFC_PRIVATE_H
#define RXF_PFC_PRIVATE_H

#include <linux/hrtimer.h>
#include <linux/seqlock.h>

#include "common/pause_frame.h"
#include "common/pause_rx.h"
#include "common/pause_tx.h"
#include "pfc.h"

/* The pauses that the port obeys. Everything is written under @lock. */
struct rxf_pfc_pause {
	seqlock_t lock;
	u8 enabled; /* mask of priorities */
	u8 paused; /* mask of priorities; read without the lock */
	u8 stormed; /* mask of priorities */
	struct rxf_pause_rx_config config;
	struct rxf_pause_rx prio[RXF_PRIO_COUNT];
	struct hrtimer timer;
	struct packet_type handler;
	u64 truncated_frames;
	u64 foreign_frames;
	u64 disabled_frames;
};

/* What rxe has not consumed yet, and the pauses sent for it. */
struct rxf_pfc_backlog {
	spinlock_t lock; /* guards the rest */
	u8 enabled; /* mask of priorities; read without the lock */
	struct rxf_pause_tx_config config;
	struct rxf_pause_tx prio[RXF_PRIO_COUNT];
	struct sk_buff_head clones[RXF_PRIO_COUNT];
	u32 bytes[RXF_PRIO_COUNT];
	struct rxf_pause_frame unsent;
	u8 stalled; /* mask of priorities, as last reported */
	struct hrtimer timer;
	u64 timer_ns; /* when it is set for, or RXF_PAUSE_NEVER */
	u64 frames[RXF_PRIO_COUNT];
	u64 untracked_packets;
};

struct rxf_pfc_waiters {
	spinlock_t lock; /* guards the lists */
	struct list_head paused[RXF_PRIO_COUNT];
	struct list_head due; /* their pause has ended */
	struct hrtimer timer; /* resumes those */
};

/* What has no lock of its own is under RTNL. */
struct rxf_pfc {
	struct rxf_port *port;
	struct rxf_prio_map own_map; /* from the settings; see dcb.c for locking */
	bool joined; /* the pause frames' multicast group */
	struct list_head dcb_node;
	struct rxf_pfc_pause pause;
	struct rxf_pfc_backlog backlog;
	struct rxf_pfc_waiters waiters;
};

void rxf_pfc_pause_start(struct rxf_port *port);
void rxf_pfc_pause_stop(struct rxf_port *port);
void rxf_pfc_pause_configure(struct rxf_port *port, u8 enabled,
			     const struct rxf_pause_rx_config *config);

void rxf_pfc_backlog_start(struct rxf_port *port);
void rxf_pfc_backlog_stop(struct rxf_port *port);
void rxf_pfc_backlog_configure(struct rxf_port *port, u8 enabled,
			       const struct rxf_pause_tx_config *config);

void rxf_pfc_waiters_start(struct rxf_port *port);
void rxf_pfc_waiters_stop(struct rxf_port *port);
/* Call after rxf_pfc_paused() has turned false for @prio. */
void rxf_pfc_resume(struct rxf_port *port, u8 prio);

/* Sends an event for each change in the mask of priorities under a watchdog. */
void rxf_pfc_report(struct rxf_port *port, enum rxe_flow_direction direction,
		    u8 before, u8 now);

#endif /* RXF_PFC_PRIVATE_H */
