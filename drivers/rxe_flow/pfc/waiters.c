// SPDX-License-Identifier: GPL-2.0
/* Senders that wait for a pause to end. They resume a few at a time, oldest first. */
#include "private.h"

#define RESUME_BUDGET 16
/* Long enough for the softirq to end, so that other work gets a turn. */
#define RESUME_GAP_NS (5 * NSEC_PER_USEC)

bool rxf_pfc_wait(struct rxf_port *port, struct rxf_pfc_waiter *waiter, u8 prio)
{
	struct rxf_pfc_waiters *waiters = &port->pfc->waiters;
	bool paused;

	if (likely(!rxf_pfc_paused(port, prio)))
		return false;

	/* A pause that has ended by now has already emptied the list. */
	spin_lock(&waiters->lock);
	paused = rxf_pfc_paused(port, prio);
	if (paused && (list_empty(&waiter->node) || waiter->prio != prio)) {
		list_move_tail(&waiter->node, &waiters->paused[prio]);
		waiter->prio = prio;
	}
	spin_unlock(&waiters->lock);
	return paused;
}

void rxf_pfc_cancel_wait(struct rxf_port *port, struct rxf_pfc_waiter *waiter)
{
	struct rxf_pfc_waiters *waiters = &port->pfc->waiters;

	spin_lock_bh(&waiters->lock);
	list_del_init(&waiter->node);
	spin_unlock_bh(&waiters->lock);
}

static void resume_some(struct rxf_pfc_waiters *waiters)
{
	struct rxf_pfc_waiter *waiter;
	int budget = RESUME_BUDGET;

	rcu_read_lock();
	spin_lock(&waiters->lock);
	while (budget-- && !list_empty(&waiters->due)) {
		waiter = list_first_entry(&waiters->due, struct rxf_pfc_waiter, node);
		list_del_init(&waiter->node);
		spin_unlock(&waiters->lock);
		waiter->resume(waiter);
		spin_lock(&waiters->lock);
	}
	if (!list_empty(&waiters->due))
		hrtimer_start(&waiters->timer, RESUME_GAP_NS, HRTIMER_MODE_REL_SOFT);
	spin_unlock(&waiters->lock);
	rcu_read_unlock();
}

static enum hrtimer_restart resume_timer_expired(struct hrtimer *timer)
{
	resume_some(container_of(timer, struct rxf_pfc_waiters, timer));
	return HRTIMER_NORESTART;
}

void rxf_pfc_resume(struct rxf_port *port, u8 prio)
{
	struct rxf_pfc_waiters *waiters = &port->pfc->waiters;

	spin_lock(&waiters->lock);
	list_splice_tail_init(&waiters->paused[prio], &waiters->due);
	spin_unlock(&waiters->lock);
	resume_some(waiters);
}

void rxf_pfc_waiters_start(struct rxf_port *port)
{
	struct rxf_pfc_waiters *waiters = &port->pfc->waiters;
	int prio;

	spin_lock_init(&waiters->lock);
	for (prio = 0; prio < RXF_PRIO_COUNT; prio++)
		INIT_LIST_HEAD(&waiters->paused[prio]);
	INIT_LIST_HEAD(&waiters->due);
	hrtimer_setup(&waiters->timer, resume_timer_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_SOFT);
}

void rxf_pfc_waiters_stop(struct rxf_port *port)
{
	hrtimer_cancel(&port->pfc->waiters.timer);
}
