// SPDX-License-Identifier: GPL-2.0
/* The table of flows, and a flow's life from creation to removal. */
#include "flow.h"

#include <linux/rhashtable.h>

#include "answer.h"
#include "deliver.h"
#include "handover.h"
#include "held.h"
#include "mode.h"
#include "overdue.h"
#include "reads.h"
#include "refusal.h"
#include "send.h"
#include "watch.h"

static struct kmem_cache *flow_cache;

DEFINE_PER_CPU(struct rxf_recent, rxf_recent);

/* Only local QPs make flows, so no stranger can choose keys that collide. */
static __always_inline u32 hash_key(const void *data, u32 len, u32 seed)
{
	const struct rxf_flow_key *key = data;

	return jhash_3words(key->qpn, ipv6_addr_hash(&key->addrs.local),
			    ipv6_addr_hash(&key->addrs.remote), seed);
}

static __always_inline int compare_key(struct rhashtable_compare_arg *arg,
				       const void *object)
{
	const struct rxf_flow_key *key = arg->key;
	const struct rxf_flow *flow = object;

	return key->qpn != flow->key.qpn ||
	       !rxf_addrs_equal(&key->addrs, &flow->key.addrs);
}

static const struct rhashtable_params flow_table = {
	.hashfn = hash_key,
	.obj_cmpfn = compare_key,
	.key_offset = offsetof(struct rxf_flow, key),
	.key_len = sizeof(struct rxf_flow_key),
	.head_offset = offsetof(struct rxf_flow, hash_node),
	.automatic_shrinking = true,
};

int rxf_flow_module_init(void)
{
	flow_cache = KMEM_CACHE(rxf_flow, SLAB_HWCACHE_ALIGN);
	return flow_cache ? 0 : -ENOMEM;
}

void rxf_flow_module_exit(void)
{
	/* Flows and peers are freed by callbacks in this module. */
	rcu_barrier();
	kmem_cache_destroy(flow_cache);
}

int rxf_flows_init(struct rxf_port *port)
{
	xa_init(&port->flows_by_qpn);
	xa_init_flags(&port->flows_by_id, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_BH);
	return rhashtable_init(&port->flows_by_key, &flow_table);
}

void rxf_flows_destroy(struct rxf_port *port)
{
	rhashtable_destroy(&port->flows_by_key);
	xa_destroy(&port->flows_by_id);
	xa_destroy(&port->flows_by_qpn);
}

bool rxf_flow_enter(struct rxf_visit *visit, struct rxf_flow *flow)
{
	u32 peer_serial;

	spin_lock(&flow->lock);
	if (flow->dead) {
		spin_unlock(&flow->lock);
		return false;
	}

	visit->flow = flow;
	visit->port = flow->port;
	visit->config = rxf_port_config(flow->port);
	visit->settings = &visit->config->settings;
	visit->now_ns = ktime_get_ns();
	visit->late = false;

	/* Pairs with the release in rxf_peer_changed(). */
	peer_serial = atomic_read_acquire(&flow->peer->serial);
	visit->adapted = flow->mode.peer_serial != peer_serial ||
			 flow->mode.config_serial != visit->config->serial;
	if (unlikely(visit->adapted)) {
		flow->mode.peer_serial = peer_serial;
		flow->mode.config_serial = visit->config->serial;
		rxf_mode_adapt(visit);
	}

	/* sparse cannot follow a lock into the visit that now holds it. */
	__release(&flow->lock);
	return true;
}

void rxf_flow_leave(struct rxf_visit *visit)
{
	if (unlikely(!skb_queue_empty(&visit->flow->refusal.deferred)))
		rxf_answer_release(visit);
	/* Deliver first: rxe may answer at once, and feedback can ride along. */
	rxf_handover_run(visit);
	rxf_send_run(visit);
	rxf_flow_unlock(visit);
}

/* A timer that fires too early only costs a visit, so it is never put back. */
void rxf_flow_wake_at(struct rxf_flow *flow, u64 when_ns)
{
	if (when_ns >= flow->timer_ns || flow->dead)
		return;
	flow->timer_ns = when_ns;
	hrtimer_start(&flow->timer, ns_to_ktime(when_ns), HRTIMER_MODE_ABS_SOFT);
}

static enum hrtimer_restart flow_timer(struct hrtimer *timer)
{
	struct rxf_flow *flow = container_of(timer, struct rxf_flow, timer);
	struct rxf_visit visit;

	rcu_read_lock();
	if (rxf_flow_enter(&visit, flow)) {
		flow->timer_ns = U64_MAX;
		rxf_flow_leave(&visit);
	}
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

static void flow_init(struct rxf_flow *flow, const struct rxf_flow_key *key,
		      u8 type)
{
	enum rxf_lane lane;

	flow->key = *key;
	flow->type = type;
	spin_lock_init(&flow->lock);
	hrtimer_setup(&flow->timer, flow_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	flow->timer_ns = U64_MAX;
	flow->active_ns = ktime_get_ns();
	flow->ttl = IPDEFTTL;

	for (lane = 0; lane < RXF_LANES; lane++)
		__skb_queue_head_init(&flow->held.queue[lane]);
	__skb_queue_head_init(&flow->held.waiting);
	__skb_queue_head_init(&flow->refusal.deferred);
	__skb_queue_head_init(&flow->in.ready);
	__skb_queue_head_init(&flow->in.control);
	INIT_LIST_HEAD(&flow->gate.node);
	INIT_LIST_HEAD(&flow->watch.node);
	flow->watch.ack_timeout_ns = RXF_DEFAULT_ACK_TIMEOUT_NS;
	flow->mode.reason = RXE_FLOW_REASON_PEER_STOCK;
}

/* Under the port's table_lock. */
static struct rxf_flow *flow_create(struct rxf_port *port,
				    const struct rxf_flow_key *key, u8 type)
{
	const gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN;
	struct rxf_flow *flow = kmem_cache_zalloc(flow_cache, gfp);

	if (!flow)
		return NULL;
	flow->port = port;
	flow->peer = rxf_peer_get(port, &key->addrs);
	if (!flow->peer)
		goto free_flow;
	flow_init(flow, key, type);

	/* The id is only reserved at first, so that nobody can see a failure. */
	if (xa_alloc_bh(&port->flows_by_id, &flow->id, NULL, xa_limit_31b, gfp))
		goto put_peer;
	if (rhashtable_insert_fast(&port->flows_by_key, &flow->hash_node,
				   flow_table))
		goto free_id;
	xa_store_bh(&port->flows_by_id, flow->id, flow, gfp);

	WRITE_ONCE(port->flow_count, port->flow_count + 1);
	rxf_count(port, flows_created);
	return flow;

free_id:
	xa_erase_bh(&port->flows_by_id, flow->id);
put_peer:
	rxf_peer_put(flow->peer);
free_flow:
	kmem_cache_free(flow_cache, flow);
	return NULL;
}

struct rxf_flow *rxf_flow_get(struct rxf_port *port,
			      const struct rxf_flow_key *key, u8 type)
{
	struct rxf_flow *flow;

	flow = rhashtable_lookup(&port->flows_by_key, key, flow_table);
	if (likely(flow))
		return flow;

	if (READ_ONCE(port->flow_count) >=
	    rxf_port_config(port)->settings.max_flows) {
		rxf_count(port, flow_limit_hits);
		return NULL;
	}

	spin_lock_bh(&port->table_lock);
	flow = rhashtable_lookup(&port->flows_by_key, key, flow_table) ?:
		       flow_create(port, key, type);
	spin_unlock_bh(&port->table_lock);

	if (!flow)
		rxf_count(port, alloc_failures);
	rxf_watch_start_reaper(port);
	return flow;
}

static void forget_recent(struct rxf_flow *flow)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct rxf_recent *recent = per_cpu_ptr(&rxf_recent, cpu);

		if (READ_ONCE(recent->out) == flow)
			WRITE_ONCE(recent->out, NULL);
		if (READ_ONCE(recent->in) == flow)
			WRITE_ONCE(recent->in, NULL);
	}
}

static void flow_free(struct rcu_head *rcu)
{
	kmem_cache_free(flow_cache, container_of(rcu, struct rxf_flow, rcu));
}

void rxf_flow_remove(struct rxf_flow *flow)
{
	struct rxf_port *port = flow->port;

	lockdep_assert_held(&port->work_mutex);

	spin_lock_bh(&port->table_lock);
	rhashtable_remove_fast(&port->flows_by_key, &flow->hash_node, flow_table);
	xa_erase_bh(&port->flows_by_id, flow->id);
	WRITE_ONCE(port->flow_count, port->flow_count - 1);
	spin_unlock_bh(&port->table_lock);
	xa_cmpxchg(&port->flows_by_qpn, flow->watch.qpn, flow, NULL, 0);

	spin_lock_bh(&flow->lock);
	flow->dead = true;
	rxf_held_destroy(flow);
	rxf_deliver_destroy(flow);
	rxf_refusal_end(flow);
	rxf_overdue_end(flow);
	rxf_reads_end(flow);
	spin_lock(&port->wait_lock);
	list_del_init(&flow->watch.node);
	list_del_init(&flow->gate.node);
	spin_unlock(&port->wait_lock);
	spin_unlock_bh(&flow->lock);
	hrtimer_cancel(&flow->timer);
	forget_recent(flow);

	spin_lock_bh(&port->table_lock);
	rxf_peer_put(flow->peer);
	spin_unlock_bh(&port->table_lock);

	rxf_count(port, flows_removed);
	call_rcu(&flow->rcu, flow_free);
}
