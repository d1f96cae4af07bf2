// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel announces no change of a QP's state. But each device has a table of
 * operations of its own, which is public and writable, so three of rxe's are wrapped
 * here. Nothing promises that this stays possible.
 */
#include <linux/bitfield.h>
#include <linux/srcu.h>

#include "qp.h"

#define RETRY_ATTRS (IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY)
#define PATH_ATTRS (IB_QP_AV | IB_QP_DEST_QPN | IB_QP_PATH_MTU)

/* An entry of stock->retries. */
#define TIMEOUT_BITS GENMASK(7, 0)
#define RETRY_CNT_BITS GENMASK(15, 8)
#define RNR_RETRY_BITS GENMASK(23, 16)

/* By the index of their device. A call that began before the unwrapping still finds its own. */
static DEFINE_XARRAY(stocks);
DEFINE_STATIC_SRCU(calls);

static bool moves_to(const struct ib_qp_attr *attr, int mask, enum ib_qp_state state)
{
	return (mask & IB_QP_STATE) && attr->qp_state == state;
}

/* Whether rxe will end the connection for this. It refuses a reset while it drains. */
static bool ends_connection(struct rxf_stock *stock, struct ib_qp *ibqp,
			    const struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr now;

	if (mask != IB_QP_STATE)
		return false;
	if (attr->qp_state != IB_QPS_RESET)
		return attr->qp_state == IB_QPS_ERR;
	return stock->query_qp(ibqp, &now, IB_QP_STATE, &init_attr) ||
	       now.qp_state != IB_QPS_SQD || !now.sq_draining;
}

/* Fills in those of the program's own values that @mask names, if rxe has been given others. */
static void report_retries(struct rxf_stock *stock, const struct ib_qp *ibqp,
			   struct ib_qp_attr *attr, int mask)
{
	void *entry = xa_load(&stock->retries, ibqp->qp_num);
	unsigned long values = xa_to_value(entry);

	if (!entry)
		return;
	if (mask & IB_QP_TIMEOUT)
		attr->timeout = FIELD_GET(TIMEOUT_BITS, values);
	if (mask & IB_QP_RETRY_CNT)
		attr->retry_cnt = FIELD_GET(RETRY_CNT_BITS, values);
	if (mask & IB_QP_RNR_RETRY)
		attr->rnr_retry = FIELD_GET(RNR_RETRY_BITS, values);
}

/* With no timeout and no retries, rxe never resends, and fails the QP on the first NAK. */
static int modify_retries(struct rxf_qp *qp, const struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	const struct rxf_requester_attr *own = &qp->requester.attr;
	struct ib_qp_attr for_rxe = *attr;
	struct rxf_stock *stock = qp->stock;
	unsigned long values;
	int err;

	if ((mask & IB_QP_TIMEOUT) && attr->timeout > 31)
		return -EINVAL;
	for_rxe.timeout = 0;
	for_rxe.retry_cnt = 0;
	for_rxe.rnr_retry = 0;
	err = xa_reserve(&stock->retries, qp->ibqp->qp_num, GFP_NOIO) ?:
	      stock->modify_qp(qp->ibqp, &for_rxe, mask, udata);
	if (err)
		return err;

	rxf_qp_set_attr(qp, attr, mask);
	values = FIELD_PREP(TIMEOUT_BITS, own->timeout) |
		 FIELD_PREP(RETRY_CNT_BITS, own->retry_cnt) |
		 FIELD_PREP(RNR_RETRY_BITS, own->rnr_retry);
	xa_store(&stock->retries, qp->ibqp->qp_num, xa_mk_value(values), GFP_NOIO);
	return 0;
}

/* A drained QP may take another path. It then runs as on stock rxe, with its own retries. */
static int modify_path(struct rxf_qp *qp, const struct ib_qp_attr *attr, int mask,
		       struct ib_udata *udata)
{
	struct ib_qp_attr for_rxe = *attr;
	int err;

	if (qp->ibqp->qp_type == IB_QPT_RC) {
		report_retries(qp->stock, qp->ibqp, &for_rxe, ~mask);
		mask |= RETRY_ATTRS;
	}
	err = qp->stock->modify_qp(qp->ibqp, &for_rxe, mask, udata);
	if (!err)
		rxf_qp_close(qp);
	return err;
}

static int modify_locked(struct rxf_stock *stock, struct ib_qp *ibqp, struct ib_qp_attr *attr,
			 int mask, struct ib_udata *udata)
{
	struct rxf_qp *qp = rxf_qp_find(stock, ibqp);
	int err;

	if (!qp) {
		err = stock->modify_qp(ibqp, attr, mask, udata);
		if (!err && (mask & RETRY_ATTRS))
			xa_erase(&stock->retries, ibqp->qp_num);
		if (!err && stock->running && moves_to(attr, mask, IB_QPS_RTR) &&
		    (mask & PATH_ATTRS) == PATH_ATTRS)
			rxf_qp_connect(stock, ibqp, attr);
		return err;
	}

	if (ends_connection(stock, ibqp, attr, mask)) {
		rxf_qp_quiesce(qp);
		err = stock->modify_qp(ibqp, attr, mask, udata);
		rxf_qp_close(qp);
		return err;
	}
	if (mask & PATH_ATTRS)
		return modify_path(qp, attr, mask, udata);
	if (ibqp->qp_type == IB_QPT_RC)
		return modify_retries(qp, attr, mask, udata);
	return stock->modify_qp(ibqp, attr, mask, udata);
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int err, index = srcu_read_lock(&calls);
	struct rxf_stock *stock = xa_load(&stocks, ibqp->device->index);

	mutex_lock(&stock->mutex);
	err = modify_locked(stock, ibqp, attr, mask, udata);
	/*
	 * A reset leaves rxe's requester behind the work that it discards, which it would send
	 * as empty WRITEs in the next connection. A second reset moves it on.
	 */
	if (!err && moves_to(attr, mask, IB_QPS_RESET))
		err = stock->modify_qp(ibqp, attr, mask, udata);
	mutex_unlock(&stock->mutex);
	srcu_read_unlock(&calls, index);
	return err;
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init_attr)
{
	int err, index = srcu_read_lock(&calls);
	struct rxf_stock *stock = xa_load(&stocks, ibqp->device->index);

	err = stock->query_qp(ibqp, attr, mask, init_attr);
	/* rxe fills in everything, whatever the mask. */
	if (!err)
		report_retries(stock, ibqp, attr, RETRY_ATTRS);
	srcu_read_unlock(&calls, index);
	return err;
}

/* The flow goes first: rxe waits for the UC packets that it holds. */
static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	int err, index = srcu_read_lock(&calls);
	struct rxf_stock *stock = xa_load(&stocks, ibqp->device->index);
	struct rxf_qp *qp;

	mutex_lock(&stock->mutex);
	qp = rxf_qp_find(stock, ibqp);
	if (qp)
		rxf_qp_close(qp);
	xa_erase(&stock->retries, ibqp->qp_num);
	mutex_unlock(&stock->mutex);

	err = stock->destroy_qp(ibqp, udata);
	srcu_read_unlock(&calls, index);
	return err;
}

int rxf_wrappers_install(struct rxf_stock *stock)
{
	struct ib_device *ibdev = stock->port->ibdev;
	int err;

	xa_init(&stock->retries);
	stock->modify_qp = ibdev->ops.modify_qp;
	stock->query_qp = ibdev->ops.query_qp;
	stock->destroy_qp = ibdev->ops.destroy_qp;
	err = xa_insert(&stocks, ibdev->index, stock, GFP_KERNEL);
	if (err)
		return err;

	/* Whoever finds a wrapper in the table must find @stock too. */
	smp_wmb();
	WRITE_ONCE(ibdev->ops.destroy_qp, destroy_qp);
	WRITE_ONCE(ibdev->ops.query_qp, query_qp);
	WRITE_ONCE(ibdev->ops.modify_qp, modify_qp);
	return 0;
}

void rxf_wrappers_remove(struct rxf_stock *stock)
{
	struct ib_device *ibdev = stock->port->ibdev;

	WRITE_ONCE(ibdev->ops.modify_qp, stock->modify_qp);
	WRITE_ONCE(ibdev->ops.query_qp, stock->query_qp);
	WRITE_ONCE(ibdev->ops.destroy_qp, stock->destroy_qp);

	/* A caller may have read the table and been preempted before it reached SRCU. */
	synchronize_rcu_tasks();
	synchronize_srcu(&calls);
	xa_erase(&stocks, ibdev->index);
	xa_destroy(&stock->retries);
}
