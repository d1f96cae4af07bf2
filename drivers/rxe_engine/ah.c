// SPDX-License-Identifier: GPL-2.0
/* Paths, and the address handles that name them. */
#include "ah.h"

#include <rdma/ib_cache.h>

/* A path holds addresses and no GID, so it outlasts an address that goes and comes back. */
int rxn_path_init(struct rxn_path *path, struct rxn_device *device,
		  const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);
	struct net_device *ndev;
	bool usable;

	if (!route->sgid_attr)
		return -EINVAL;
	*path = (struct rxn_path){
		.flow_label = route->flow_label,
		.tos = route->traffic_class,
		.ttl = route->hop_limit ?: IPDEFTTL,
	};
	memcpy(&path->addrs.local, &route->sgid_attr->gid, sizeof(path->addrs.local));
	memcpy(&path->addrs.remote, &route->dgid, sizeof(path->addrs.remote));

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(route->sgid_attr);
	usable = !IS_ERR_OR_NULL(ndev) && rxf_port_find(ndev) == device->port;
	if (usable)
		path->addrs.ifindex = ndev->ifindex;
	rcu_read_unlock();
	return usable ? 0 : -ENETUNREACH;
}

bool rxn_ah_find(struct rxn_qp *qp, u32 number, struct rxn_path *path)
{
	struct xarray *ahs = &qp->device->ahs;
	const struct rxn_ah *ah;
	unsigned long flags;
	bool found;

	xa_lock_irqsave(ahs, flags);
	ah = xa_load(ahs, number);
	found = ah && ah->ibah.pd == qp->ibqp.pd;
	if (found)
		*path = ah->path;
	xa_unlock_irqrestore(ahs, flags);
	return found;
}

static int ah_destroy(struct ib_ah *ibah, u32 how)
{
	struct xarray *ahs = &rxn_device_of(ibah->device)->ahs;
	unsigned long flags;

	xa_lock_irqsave(ahs, flags);
	__xa_erase(ahs, rxn_ah_of(ibah)->number);
	xa_unlock_irqrestore(ahs, flags);
	return 0;
}

static int ah_create(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC;
	struct rxn_device *device = rxn_device_of(ibah->device);
	struct rxe_create_ah_resp response = {};
	struct rxn_ah *ah = rxn_ah_of(ibah);
	unsigned long flags;
	int err;

	/* Providers before rdma-core 38 put the whole path in each request. */
	if (udata && udata->outlen < sizeof(response))
		return -EOPNOTSUPP;
	err = rxn_path_init(&ah->path, device, init->ah_attr);
	if (err)
		return err;

	xa_lock_irqsave(&device->ahs, flags);
	err = __xa_alloc_cyclic(&device->ahs, &ah->number, ah, XA_LIMIT(1, RXN_MAX_OBJECTS),
				&device->next_ah, gfp);
	xa_unlock_irqrestore(&device->ahs, flags);
	if (err < 0)
		return -ENOMEM;

	response.ah_num = ah->number;
	err = udata ? ib_copy_to_udata(udata, &response, sizeof(response)) : 0;
	if (err)
		ah_destroy(ibah, 0);
	return err;
}

static int ah_query(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	struct rxn_path *path = &rxn_ah_of(ibah)->path;

	*attr = (struct rdma_ah_attr){ .type = ibah->type, .port_num = RXN_PORT };
	rdma_ah_set_grh(attr, (union ib_gid *)&path->addrs.remote, path->flow_label,
			ibah->sgid_attr->index, path->ttl, path->tos);
	return 0;
}

const struct ib_device_ops rxn_ah_ops = {
	.create_ah = ah_create,
	.create_user_ah = ah_create,
	.query_ah = ah_query,
	.destroy_ah = ah_destroy,
	INIT_RDMA_OBJ_SIZE(ib_ah, rxn_ah, ibah),
};
