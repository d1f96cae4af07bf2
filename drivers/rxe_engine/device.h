/* SPDX-License-Identifier: GPL-2.0 */
/* An RDMA device with one port, on one netdev. */
#ifndef RXN_DEVICE_H
#define RXN_DEVICE_H

#include <linux/hashtable.h>

#include "compat.h"
#include "rxe_flow/flow/flow.h"
#include "transport/host.h"

#define RXN_PORT 1
/* Of each kind of object, and of a queue's entries. */
#define RXN_MAX_OBJECTS ((1 << 20) - 1)
#define RXN_MAX_RD_ATOMIC 128
#define RXN_MAX_ATTACHMENTS 8192
#define RXN_MAX_GROUP_QPS 56
#define RXN_MAX_FAST_PAGES 512

struct rxn_counters {
	u64 value[RXN_COUNTERS];
};

/* Lock order: RTNL, @mutex, @datagram_lock, a QP's lock, its flow's, a queue's or a region's. */
struct rxn_device {
	struct ib_device ibdev;
	struct net_device *ndev; /* referenced */
	struct rxf_port *port; /* set before any QP is made */
	struct rxn_listener *listener;
	struct rxn_counters __percpu *counters;
	atomic_t bad_pkeys;
	atomic_t bad_qkeys;
	bool active; /* as last reported; under RTNL */

	struct mutex mutex; /* held to add, change or remove a QP */
	bool stopped; /* set under both RTNL and @mutex */

	/* Read to deliver a UD packet. Written to remove a QP, and to change @attachments. */
	rwlock_t datagram_lock;
	DECLARE_HASHTABLE(attachments, 6);
	u32 attachment_count; /* under RTNL */

	struct xarray qps;
	struct xarray keys; /* read under RCU */
	struct xarray ahs; /* read under its own lock */
	/* Numbers are given out in turn, so that a stale one names nothing for long. */
	u32 next_qpn;
	u32 next_key;
	u32 next_ah;
};

static inline struct rxn_device *rxn_device_of(struct ib_device *ibdev)
{
	return container_of(ibdev, struct rxn_device, ibdev);
}

/* Each file has the operations of its own kind of object. */
extern const struct ib_device_ops rxn_ah_ops, rxn_cq_ops, rxn_multicast_ops, rxn_qp_ops,
	rxn_region_ops, rxn_ring_ops, rxn_rq_ops, rxn_window_ops;

int rxn_device_add(const char *name, struct net_device *ndev);
/* The netdev may have gone up or down. Needs RTNL. */
void rxn_device_link_changed(struct rxn_device *device);

/* listener.c. These sleep. The second takes NULL too. */
struct rxn_listener *rxn_listener_get(struct net *net);
void rxn_listener_put(struct rxn_listener *listener);

#endif /* RXN_DEVICE_H */
