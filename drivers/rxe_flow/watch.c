// SPDX-License-Identifier: GPL-2.0
/*
 * A QP can fail, be reset and be connected again under the same number without
 * a word to anybody, and a packet that outlived it could then complete or
 * overwrite what the new connection has posted. So packets leave on a lease:
 * only if rxe issued them, or the QP was found unchanged, a moment ago.
 *
 * Asking about a QP needs process context. One worker answers flows that ask,
 * and finds the flows of arriving packets; another looks at every flow once a
 * second and removes those whose QPs have gone.
 */
#include "watch.h"

#include "held.h"
#include "judge.h"
#include "overdue.h"
#include "qp.h"
#include "reads.h"
#include "stray.h"

#define ARRIVAL_CHECK_NS (20 * NSEC_PER_MSEC)
#define REAP_INTERVAL HZ
/* A flow outlives its QP by this, so that the peer's last packets get answers. */
#define LINGER_NS NSEC_PER_SEC

static struct workqueue_struct *watch_queue;

int rxf_watch_module_init(void)
{
	/* Storage may be writing out over these flows to free memory. */
	watch_queue = alloc_workqueue("rxe_flow", WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return watch_queue ? 0 : -ENOMEM;
}

void rxf_watch_module_exit(void)
{
	destroy_workqueue(watch_queue);
}

void rxf_watch_kick(struct rxf_port *port)
{
	queue_work(watch_queue, &port->check_work);
}

void rxf_watch_request(struct rxf_flow *flow)
{
	struct rxf_port *port = flow->port;

	if (flow->watch.queued)
		return;
	flow->watch.queued = true;
	spin_lock(&port->wait_lock);
	list_move_tail(&flow->watch.node, &port->unchecked);
	spin_unlock(&port->wait_lock);
	rxf_watch_kick(port);
}

void rxf_watch_new_socket(struct rxf_flow *flow)
{
	if (flow->type == RXE_FLOW_QP_TYPE_UD)
		return;
	flow->watch.doomed = false;
	/* A flow that an arrival made knows its QP before its first packet. */
	if (flow->watch.qpn && !flow->socket)
		return;
	flow->watch.searched = false;
	flow->watch.search_far = false;
	rxf_watch_request(flow);
}

void rxf_watch_arrival(struct rxf_visit *visit)
{
	if (visit->now_ns > visit->flow->watch.verified_ns + ARRIVAL_CHECK_NS)
		rxf_watch_request(visit->flow);
}

static void request_when_due(struct rxf_visit *visit)
{
	const struct rxf_watch *watch = &visit->flow->watch;

	if (visit->now_ns >= watch->recheck_ns)
		rxf_watch_request(visit->flow);
	else
		visit->wake_ns = min(visit->wake_ns, watch->recheck_ns);
}

bool rxf_watch_inquire(struct rxf_visit *visit)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_watch *watch = &flow->watch;

	if (!watch->qpn && !watch->search_far) {
		watch->search_far = true;
		watch->searched = false;
	} else if (watch->verified_ns >= flow->reading.since_ns) {
		return watch->queued && !watch->qpn;
	}
	request_when_due(visit);
	return true;
}

bool rxf_watch_vouches(struct rxf_visit *visit, u64 born_ns)
{
	struct rxf_flow *flow = visit->flow;
	struct rxf_watch *watch = &flow->watch;
	u64 known_ns = max(born_ns, watch->verified_ns);

	if (flow->type == RXE_FLOW_QP_TYPE_UD)
		return true;

	/* Asking at half time means that a busy flow never has to wait. */
	if (watch->suspect || visit->now_ns > known_ns + RXF_LEASE_NS / 2)
		request_when_due(visit);
	return !watch->suspect && visit->now_ns <= known_ns + RXF_LEASE_NS;
}

/* From process context, where rxf_flow_enter() cannot fail under work_mutex. */
static void begin_visit(struct rxf_visit *visit, struct rxf_flow *flow)
	__acquires(RCU)
{
	lockdep_assert_held(&flow->port->work_mutex);
	rcu_read_lock();
	local_bh_disable();
	rxf_flow_enter(visit, flow);
}

static void end_visit(struct rxf_visit *visit)
	__releases(RCU)
{
	rxf_flow_leave(visit);
	local_bh_enable();
	rcu_read_unlock();
}

/* The flow's QP has been connected elsewhere. */
static void unlink(struct rxf_flow *flow)
{
	struct rxf_visit visit;

	xa_erase(&flow->port->flows_by_qpn, flow->watch.qpn);
	begin_visit(&visit, flow);
	WRITE_ONCE(flow->watch.qpn, 0);
	flow->watch.searched = true;
	flow->socket = NULL;
	rxf_reads_end(flow);
	rxf_held_restart(&visit);
	end_visit(&visit);
}

void rxf_watch_link(struct rxf_flow *flow, const struct rxf_qp *qp)
{
	struct rxf_port *port = flow->port;
	struct rxf_flow *old = xa_load(&port->flows_by_qpn, qp->qpn);

	port->last_found_qpn = qp->qpn;
	if (old == flow)
		return;
	if (old)
		unlink(old);
	xa_cmpxchg(&port->flows_by_qpn, flow->watch.qpn, flow, NULL, 0);

	spin_lock_bh(&flow->lock);
	WRITE_ONCE(flow->watch.qpn, qp->qpn);
	rxf_judge_learn(&flow->watch, qp);
	flow->watch.searched = true;
	flow->mode.config_serial = 0;
	spin_unlock_bh(&flow->lock);

	/* On failure the flow hears nothing, and the next stray tries again. */
	if (xa_is_err(xa_store(&port->flows_by_qpn, qp->qpn, flow, GFP_NOIO)))
		rxf_count(port, alloc_failures);
}

static bool awaits_failure(const struct rxf_watch *watch)
{
	return watch->doomed && !watch->condemned;
}

/* Brings @qp up to date. */
static void condemn(struct rxf_port *port, struct rxf_qp *qp)
{
	ibdev_warn_ratelimited(port->ibdev,
			       "rxe_flow: failing QP %u, whose retry would have repeated a message\n",
			       qp->qpn);
	rxf_qp_fail(port, qp->qpn);
	rxf_qp_query(port, qp->qpn, qp);
}

/* Returns whether the flow's QP is connected. */
static bool check(struct rxf_flow *flow)
{
	struct rxf_port *port = flow->port;
	struct rxf_visit visit;
	struct rxf_qp qp;
	bool search, far, doomed;

	spin_lock_bh(&flow->lock);
	search = flow->socket && !flow->watch.searched;
	far = flow->watch.search_far;
	doomed = awaits_failure(&flow->watch);
	flow->watch.searched |= search;
	spin_unlock_bh(&flow->lock);

	if (search && rxf_qp_search(port, &flow->key, far, &qp))
		rxf_watch_link(flow, &qp);

	rxf_qp_query(port, flow->watch.qpn, &qp);
	if (qp.state == RXF_QP_CONNECTED && !rxf_qp_matches(&qp, &flow->key)) {
		unlink(flow);
		qp.state = RXF_QP_ABSENT;
	}
	if (doomed && qp.state == RXF_QP_CONNECTED)
		condemn(port, &qp);

	begin_visit(&visit, flow);
	flow->watch.queued = false;
	rxf_judge(&visit, &qp);
	if (doomed && flow->watch.qpn)
		flow->watch.condemned = true;
	if ((flow->socket && !flow->watch.searched) ||
	    (!doomed && awaits_failure(&flow->watch)))
		rxf_watch_request(flow);
	end_visit(&visit);
	return qp.state == RXF_QP_CONNECTED;
}

static struct rxf_flow *next_unchecked(struct rxf_port *port)
{
	struct rxf_flow *flow;

	spin_lock_bh(&port->wait_lock);
	flow = list_first_entry_or_null(&port->unchecked, struct rxf_flow,
					watch.node);
	if (flow)
		list_del_init(&flow->watch.node);
	spin_unlock_bh(&port->wait_lock);
	return flow;
}

static void check_work(struct work_struct *work)
{
	struct rxf_port *port = container_of(work, struct rxf_port, check_work);
	struct rxf_flow *flow;
	struct sk_buff *skb;

	/* One of each in turn, so that a flood of strays starves no flow. */
	do {
		mutex_lock(&port->work_mutex);
		skb = skb_dequeue(&port->strays);
		if (skb)
			rxf_stray_place(port, skb);
		flow = next_unchecked(port);
		if (flow)
			check(flow);
		mutex_unlock(&port->work_mutex);
		cond_resched();
	} while (skb || flow);
}

static void reap_flow(struct rxf_flow *flow)
{
	bool connected = flow->type != RXE_FLOW_QP_TYPE_UD && check(flow);
	bool idle;

	spin_lock_bh(&flow->lock);
	idle = !rxf_held_any(flow) && ktime_get_ns() > flow->active_ns + LINGER_NS;
	if (idle) {
		rxf_overdue_end(flow);
		rxf_reads_shrink(&flow->reading.reads);
		rxf_sender_shrink(&flow->sender);
		rxf_receiver_shrink(&flow->in.receiver);
	}
	spin_unlock_bh(&flow->lock);

	if (idle && !connected)
		rxf_flow_remove(flow);
}

static void reap_work(struct work_struct *work)
{
	struct rxf_port *port = container_of(to_delayed_work(work),
					     struct rxf_port, reap_work);
	struct rxf_flow *flow;
	unsigned long id = 0;

	/* The mutex is let go between flows: those that wait must not wait long. */
	do {
		mutex_lock(&port->work_mutex);
		flow = xa_find_after(&port->flows_by_id, &id, ULONG_MAX, XA_PRESENT);
		if (flow)
			reap_flow(flow);
		mutex_unlock(&port->work_mutex);
		cond_resched();
	} while (flow);

	rxf_peers_reap(port, false);
	if (READ_ONCE(port->peer_count))
		rxf_watch_start_reaper(port);
}

void rxf_watch_start_reaper(struct rxf_port *port)
{
	queue_delayed_work(system_long_wq, &port->reap_work, REAP_INTERVAL);
}

void rxf_watch_init(struct rxf_port *port)
{
	mutex_init(&port->work_mutex);
	INIT_LIST_HEAD(&port->unchecked);
	skb_queue_head_init(&port->strays);
	INIT_WORK(&port->check_work, check_work);
	INIT_DELAYED_WORK(&port->reap_work, reap_work);
}

void rxf_watch_flush(struct rxf_port *port, int ifindex)
{
	struct rxf_visit visit;
	struct rxf_flow *flow;
	unsigned long id;

	mutex_lock(&port->work_mutex);
	xa_for_each(&port->flows_by_id, id, flow) {
		if (ifindex && flow->key.addrs.ifindex != ifindex)
			continue;
		begin_visit(&visit, flow);
		if (rxf_held_any(flow))
			rxf_held_restart(&visit);
		end_visit(&visit);
		cond_resched();
	}
	mutex_unlock(&port->work_mutex);
}

/* Nothing would send UC or UD packets again, so they leave while they can. */
static void send_unreliable(struct rxf_flow *flow)
{
	struct rxf_visit visit;
	u32 queued;

	do {
		begin_visit(&visit, flow);
		flow->watch.verified_ns = visit.now_ns;
		queued = rxf_held_queued(flow);
		flow->held.overflow = queued;
		end_visit(&visit);
	} while (queued);
}

void rxf_watch_retire(struct rxf_port *port)
{
	struct rxf_flow *flow;
	unsigned long id;

	mutex_lock(&port->work_mutex);
	skb_queue_purge(&port->strays);
	xa_for_each(&port->flows_by_id, id, flow) {
		if (!rxf_flow_is_rc(flow))
			send_unreliable(flow);
		rxf_flow_remove(flow);
		cond_resched();
	}
	mutex_unlock(&port->work_mutex);

	rxf_peers_reap(port, true);
	cancel_work_sync(&port->check_work);
	cancel_delayed_work_sync(&port->reap_work);
}
