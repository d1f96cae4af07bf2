/* SPDX-License-Identifier: GPL-2.0 */
/* A port: one rxe device, with its settings and its flows. */
#ifndef RXF_PORT_H
#define RXF_PORT_H

#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/percpu_counter.h>
#include <linux/rhashtable-types.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "rxe_flow/cc/rcc_share.h"
#include "counters.h"
#include "pfc.h"
#include "rxe_flow/net/settings.h"

/* Never changed once published: a new one replaces it, under RTNL. */
struct rxf_config {
	struct rxf_settings settings;
	u64 line_rate_bps; /* `speed`, else the link's, else a guess */
	u64 link_rate_bps; /* 0: the driver does not say */
	u32 serial; /* tells a flow that this one is new to it; never 0 */
	struct rcu_head rcu;
};

/*
 * The packet paths find a port under RCU. It stops when its netdev or its rxe
 * device goes, whichever is first, and is freed with the rxe device.
 *
 * Lock order: RTNL, work_mutex, a flow's lock, then any one spinlock here.
 */
struct rxf_port {
	struct ib_device *ibdev;
	struct net_device *ndev; /* referenced until the port stops, then NULL */
	struct net *net;
	struct rxf_config __rcu *config;
	struct rxf_counters __percpu *counters;
	struct percpu_counter held_bytes;
	struct hlist_node hash_node;
	struct list_head list_node; /* under RTNL */
	struct work_struct link_work;
	u64 joined_ns; /* when it came between QPs and the wire; 0: before them */
	bool leaving; /* it is about to step out again */
	u32 id; /* rises along the list; for resuming a dump */

	/* Looked up under RCU and changed under table_lock. */
	spinlock_t table_lock;
	struct rhashtable flows_by_key;
	struct rhashtable peers_by_key;
	struct xarray flows_by_qpn;
	struct xarray flows_by_id;
	struct list_head peers;
	u32 flow_count;
	u32 peer_count;

	/* Flows that wait: for a look at their QP, or for a pause to end. */
	spinlock_t wait_lock;
	struct list_head unchecked;
	struct list_head paused[RXF_PRIO_COUNT];

	/* Packets for local QPs that have no flow yet. */
	struct sk_buff_head strays;

	/* Serialises the two workers, which alone link and remove flows. */
	struct mutex work_mutex;
	struct work_struct check_work;
	struct delayed_work reap_work;
	u32 last_found_qpn; /* under work_mutex */

	/* Only flows whose senders ask for a share take this. */
	spinlock_t share_lock;
	struct rxf_rcc_share share;

	/* When the line is free, for the few flows that book it; see gate.c. */
	atomic64_t line_free_ns;

	struct nf_hook_ops trim_hook; /* .dev is set while it is registered */
	struct rxf_pfc pfc;
};

int rxf_port_module_init(void);
void rxf_port_module_exit(void);

/* The port of @dev, or of its parent if it is a VLAN. Needs RCU or RTNL. */
struct rxf_port *rxf_port_find(struct net_device *dev);

/* The running port in @net with the lowest id from @first_id up. Needs RTNL. */
struct rxf_port *rxf_port_next(const struct net *net, u32 first_id);

/* Needs RCU or RTNL. */
static inline const struct rxf_config *rxf_port_config(struct rxf_port *port)
{
	return rcu_dereference_rtnl(port->config);
}

static inline u8 rxf_pfc_prio(const struct rxf_port *port, u8 dscp)
{
	return READ_ONCE(port->pfc.map.prio[dscp % RXF_DSCP_COUNT]);
}

/* The port's netdev or a VLAN on it, or NULL if that has gone. Needs RCU. */
static inline struct net_device *rxf_port_dev(struct rxf_port *port, int ifindex)
{
	return port->ndev->ifindex == ifindex ?
		       port->ndev : dev_get_by_index_rcu(port->net, ifindex);
}

/* Each CPU may keep this much of held_bytes to itself. */
#define RXF_CHARGE_BATCH SZ_128K

static inline void rxf_port_charge(struct rxf_port *port, s64 bytes)
{
	percpu_counter_add_batch(&port->held_bytes, bytes, RXF_CHARGE_BATCH);
}

/* Whether the port holds all the packets that it may. Counts it if so. */
static inline bool rxf_port_is_full(struct rxf_port *port,
				    const struct rxf_settings *settings)
{
	if (percpu_counter_read_positive(&port->held_bytes) <
	    settings->max_memory_bytes)
		return false;
	rxf_count(port, memory_limit_hits);
	return true;
}

/* Applies valid @settings whole, or fails and changes nothing. Needs RTNL. */
int rxf_port_configure(struct rxf_port *port,
		       const struct rxf_settings *settings);

/* Lets flows go on after a pause. Needs bottom halves off, and no lock held. */
void rxf_port_resume(struct rxf_port *port, u8 prio);

#endif /* RXF_PORT_H */
