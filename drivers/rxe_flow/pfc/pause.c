// SPDX-License-Identifier: GPL-2.0
/* The pause frames that a port receives, and the watchdog on them. */
#include "common/kernel/pause_skb.h"
#include "private.h"

/*
 * Ends every change: publishes the state as of @now_ns, sets the timer, drops
 * the lock, and then tells those who wait. Bottom halves must be off.
 */
static void pause_settle_unlock(struct rxf_port *port, u64 now_ns)
	__releases(&port->pfc->pause.lock)
{
	struct rxf_pfc_pause *pause = &port->pfc->pause;
	struct rxf_pause_rx_summary all;
	unsigned long resumed;
	unsigned int prio;

	all = rxf_pause_rx_advance_all(pause->prio, RXF_PRIO_COUNT, &pause->config,
				       now_ns);
	if (all.deadline_ns != RXF_PAUSE_NEVER)
		hrtimer_start(&pause->timer, all.deadline_ns, HRTIMER_MODE_ABS_SOFT);

	resumed = pause->paused & ~all.paused;
	WRITE_ONCE(pause->paused, all.paused);
	/* Under the lock, so that the events come in order. */
	rxf_pfc_report(port, RXE_FLOW_DIRECTION_RX, pause->stormed, all.stormed);
	pause->stormed = all.stormed;
	write_sequnlock(&pause->lock);

	for_each_set_bit(prio, &resumed, RXF_PRIO_COUNT)
		rxf_pfc_resume(port, prio);
}

static enum hrtimer_restart pause_timer_expired(struct hrtimer *timer)
{
	struct rxf_port *port =
		container_of(timer, struct rxf_pfc, pause.timer)->port;

	write_seqlock(&port->pfc->pause.lock);
	pause_settle_unlock(port, ktime_get_ns());
	return HRTIMER_NORESTART;
}

static void pause_obey(struct rxf_pfc_pause *pause,
		       const struct rxf_pause_frame *frame, u64 now_ns)
{
	unsigned long prios = frame->prios & pause->enabled;
	unsigned int prio;

	if (prios != frame->prios)
		pause->disabled_frames++;
	for_each_set_bit(prio, &prios, RXF_PRIO_COUNT)
		rxf_pause_rx_frame(&pause->prio[prio], &pause->config,
				   frame->quanta[prio], now_ns);
}

static int pause_receive(struct sk_buff *skb, struct net_device *dev,
			 struct packet_type *handler, struct net_device *orig)
{
	struct rxf_port *port =
		container_of(handler, struct rxf_pfc, pause.handler)->port;
	struct rxf_pfc_pause *pause = &port->pfc->pause;
	struct rxf_pause_frame frame;
	u64 now_ns;

	write_seqlock(&pause->lock);
	now_ns = ktime_get_ns();
	switch (rxf_pause_skb_parse(&frame, skb)) {
	case RXF_PAUSE_VALID:
		pause_obey(pause, &frame, now_ns);
		break;
	case RXF_PAUSE_TRUNCATED:
		pause->truncated_frames++;
		break;
	case RXF_PAUSE_FOREIGN:
		pause->foreign_frames++;
		break;
	}
	pause_settle_unlock(port, now_ns);

	consume_skb(skb);
	return NET_RX_SUCCESS;
}

void rxf_pfc_pause_start(struct rxf_port *port)
{
	struct rxf_pfc_pause *pause = &port->pfc->pause;

	seqlock_init(&pause->lock);
	hrtimer_setup(&pause->timer, pause_timer_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	pause->handler.type = htons(ETH_P_PAUSE);
	pause->handler.dev = port->ndev;
	pause->handler.func = pause_receive;
	dev_add_pack(&pause->handler);
}

void rxf_pfc_pause_stop(struct rxf_port *port)
{
	dev_remove_pack(&port->pfc->pause.handler);
	hrtimer_cancel(&port->pfc->pause.timer);
	WRITE_ONCE(port->pfc->pause.paused, 0);
}

void rxf_pfc_pause_configure(struct rxf_port *port, u8 enabled,
			     const struct rxf_pause_rx_config *config)
{
	struct rxf_pfc_pause *pause = &port->pfc->pause;
	u64 now_ns;
	u8 prio;

	local_bh_disable();
	write_seqlock(&pause->lock);
	now_ns = ktime_get_ns();
	pause->enabled = enabled;
	pause->config = *config;
	for (prio = 0; prio < RXF_PRIO_COUNT; prio++) {
		if (enabled & BIT(prio))
			rxf_pause_rx_configure(&pause->prio[prio], config,
					       now_ns);
		else
			rxf_pause_rx_release(&pause->prio[prio], now_ns);
	}
	pause_settle_unlock(port, now_ns);
	local_bh_enable();
}

bool rxf_pfc_paused(const struct rxf_port *port, u8 prio)
{
	return READ_ONCE(port->pfc->pause.paused) & BIT(prio);
}

u64 rxf_pfc_paused_ns(const struct rxf_port *port, u8 prio, u64 now_ns)
{
	const struct rxf_pfc_pause *pause = &port->pfc->pause;
	unsigned int sequence;
	u64 total_ns;

	do {
		sequence = read_seqbegin(&pause->lock);
		total_ns = rxf_pause_rx_total_ns(&pause->prio[prio], now_ns);
	} while (read_seqretry(&pause->lock, sequence));
	return total_ns;
}
