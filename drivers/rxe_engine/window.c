// SPDX-License-Identifier: GPL-2.0
/* Memory windows, of types 1 and 2B, and the requests that bind and invalidate keys. */
#include "region.h"

/* Apart from the core's object, which it frees without a grace period. */
struct window {
	struct rxn_region region;
	struct rcu_head rcu;
};

struct rxn_mw {
	struct ib_mw ibmw;
	struct window *window;
};

static int window_alloc(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct window *window = kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	int err;

	if (!window)
		return -ENOMEM;
	rwlock_init(&window->region.lock);
	window->region.kind = ibmw->type == IB_MW_TYPE_1 ? RXN_WINDOW_1 : RXN_WINDOW_2;
	window->region.pd = ibmw->pd;
	err = rxn_region_add(ibmw->device, &window->region);
	if (err) {
		kfree(window);
		return err;
	}
	container_of(ibmw, struct rxn_mw, ibmw)->window = window;
	ibmw->rkey = window->region.key;
	return 0;
}

static void unbind(struct rxn_region *window)
{
	if (window->valid)
		atomic_dec_return_release(&window->mr->windows);
	window->valid = false;
}

static int window_free(struct ib_mw *ibmw)
{
	struct window *window = container_of(ibmw, struct rxn_mw, ibmw)->window;

	write_lock_bh(&window->region.lock);
	unbind(&window->region);
	window->region.pd = NULL;
	write_unlock_bh(&window->region.lock);
	xa_erase(&rxn_device_of(ibmw->device)->keys, window->region.key >> RXN_KEY_SHIFT);
	kfree_rcu(window, rcu);
	return 0;
}

static bool allows_window(const struct rxn_region *mr, const struct rxn_region *window,
			  const struct rxn_send *send)
{
	bool writes = send->bind.access & (RXN_ACCESS_REMOTE_WRITE | RXN_ACCESS_REMOTE_ATOMIC);

	return mr->valid && mr->key == send->bind.mr_key && mr->pd == window->pd &&
	       (mr->access & IB_ACCESS_MW_BIND) &&
	       (!writes || (mr->access & RXN_ACCESS_LOCAL_WRITE)) &&
	       !(send->bind.access & ~mr->access & RXN_ACCESS_FLUSH_PERSISTENT) &&
	       rxn_region_covers(mr, send->bind.addr, send->bind.len);
}

static bool attach(struct rxn_qp *qp, struct rxn_region *window, const struct rxn_send *send)
{
	struct rxn_region *mr = rxn_region_find(qp, send->bind.mr_key);
	bool allowed;

	if (!mr || mr->kind != RXN_REGION_USER)
		return false;
	read_lock(&mr->lock);
	allowed = allows_window(mr, window, send);
	if (allowed) {
		atomic_inc(&mr->windows);
		unbind(window);
		window->mr = mr;
		window->offset = send->bind.addr - mr->iova;
		window->iova = send->bind.access & IB_ZERO_BASED ? 0 : send->bind.addr;
		window->len = send->bind.len;
		window->access = send->bind.access & RXN_ACCESS_REMOTE;
		window->qpn = qp->attr.qpn;
		window->valid = true;
	}
	read_unlock(&mr->lock);
	return allowed;
}

/* Type 1 is bound again at will, and unbound by a length of 0. Type 2 must be free. */
static bool bind(struct rxn_qp *qp, struct rxn_region *window, const struct rxn_send *send)
{
	if (window->pd != qp->ibqp.pd ||
	    (send->bind.access & ~(RXN_ACCESS_LOCAL_WRITE | RXN_ACCESS_REMOTE | IB_ACCESS_MW_BIND |
				   IB_ZERO_BASED)))
		return false;
	if (window->kind == RXN_WINDOW_1 ? send->bind.access & IB_ZERO_BASED :
					   window->valid || !send->bind.len)
		return false;

	if (!send->bind.len)
		unbind(window);
	else if (!attach(qp, window, send))
		return false;
	window->key = (window->key & ~U8_MAX) | (u8)send->bind.new_key;
	return true;
}

bool rxn_key_bind(struct rxn_qp *qp, const struct rxn_send *send)
{
	struct rxn_region *window;
	bool bound;

	if (send->work == RXN_WR_REGISTER)
		return rxn_region_register(qp, send);
	window = rxn_region_find(qp, send->bind.window_key);
	if (!window || !rxn_is_window(window))
		return false;
	write_lock(&window->lock);
	bound = bind(qp, window, send);
	write_unlock(&window->lock);
	return bound;
}

static bool may_invalidate(const struct rxn_qp *qp, const struct rxn_region *region, u32 key,
			   bool remote)
{
	if (region->pd != qp->ibqp.pd)
		return false;
	if (!region->valid)
		return !remote || region->key == key;
	if (!remote)
		return region->key == key;
	return region->key == key && (rxn_is_window(region) ? region->qpn == qp->attr.qpn :
							      region->access & RXN_ACCESS_REMOTE);
}

bool rxn_key_invalidate(struct rxn_qp *qp, u32 key, bool remote)
{
	struct rxn_region *region = rxn_region_find(qp, key);
	bool allowed;

	if (!region || (region->kind != RXN_REGION_FAST && region->kind != RXN_WINDOW_2))
		return false;
	write_lock(&region->lock);
	allowed = may_invalidate(qp, region, key, remote);
	if (allowed && rxn_is_window(region))
		unbind(region);
	else if (allowed)
		region->valid = false;
	write_unlock(&region->lock);
	return allowed;
}

const struct ib_device_ops rxn_window_ops = {
	.alloc_mw = window_alloc,
	.dealloc_mw = window_free,
	INIT_RDMA_OBJ_SIZE(ib_mw, rxn_mw, ibmw),
};
