/* SPDX-License-Identifier: GPL-2.0 */
/* Priorities and priority flow control on a host's port. */
#ifndef RXF_PFC_H
#define RXF_PFC_H

#include "rxe_flow/net/port.h"

/* A sender that waits for a pause to end. Its list node is under a lock of pfc's. */
struct rxf_pfc_waiter {
	struct list_head node;
	/* Called under RCU with bottom halves off, and with no lock held. */
	void (*resume)(struct rxf_pfc_waiter *waiter);
	u8 prio;
};

int rxf_pfc_module_init(void);
void rxf_pfc_module_exit(void);

/*
 * These three sleep and need RTNL. A port starts with PFC off and the default
 * map. Stop it only when nothing can call the functions further down.
 */
int rxf_pfc_start(struct rxf_port *port);
void rxf_pfc_stop(struct rxf_port *port);
/* After a start and each change. @speed_bps is the one in effect, never 0. */
void rxf_pfc_configure(struct rxf_port *port,
		       const struct rxf_settings *settings, u64 speed_bps);

/* The rest takes no lock that a caller could hold. Not for hard interrupts. */

/* Whether the NIC has DCB, which puts prio-pfc out of effect. */
bool rxf_pfc_in_hardware(const struct rxf_port *port);

bool rxf_pfc_paused(const struct rxf_port *port, u8 prio);

/* Returns whether @prio is paused, and if so has @waiter resumed at the end. */
bool rxf_pfc_wait(struct rxf_port *port, struct rxf_pfc_waiter *waiter, u8 prio);

/* A resume() that has begun may go on until an RCU grace period has passed. */
void rxf_pfc_cancel_wait(struct rxf_port *port, struct rxf_pfc_waiter *waiter);

/* All the time that @prio has been paused up to @now_ns, a ktime_get_ns(). */
u64 rxf_pfc_paused_ns(const struct rxf_port *port, u8 prio, u64 now_ns);

/*
 * Call with each packet just before rxe gets it, after the last change to its
 * bytes, with bottom halves off. It may reallocate the head of @skb, which
 * stays the caller's.
 */
void rxf_pfc_track(struct rxf_port *port, struct sk_buff *skb, u8 prio);

/* Calls @put for each counter, until it returns an error. Does not sleep. */
int rxf_pfc_counters(struct rxf_port *port,
		     int (*put)(void *context, const char *name, u64 value),
		     void *context);

#endif /* RXF_PFC_H */
