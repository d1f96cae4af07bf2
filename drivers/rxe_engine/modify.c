// SPDX-License-Identifier: GPL-2.0
/* A QP's states and attributes. */
#include "qp.h"

#define MAX_RETRIES 7

static bool are_values_valid(const struct ib_qp_attr *attr, int mask)
{
	return !((mask & IB_QP_PORT) && attr->port_num != RXN_PORT) &&
	       !((mask & IB_QP_PKEY_INDEX) && attr->pkey_index) &&
	       !((mask & IB_QP_PATH_MTU) && ib_mtu_enum_to_int(attr->path_mtu) < 0) &&
	       !((mask & IB_QP_DEST_QPN) && attr->dest_qp_num >= RXF_QPN_MULTICAST) &&
	       !((mask & IB_QP_TIMEOUT) && attr->timeout >= RXF_TIMER_CODES) &&
	       !((mask & IB_QP_MAX_QP_RD_ATOMIC) && attr->max_rd_atomic > RXN_MAX_RD_ATOMIC) &&
	       !((mask & IB_QP_MAX_DEST_RD_ATOMIC) && attr->max_dest_rd_atomic > RXN_MAX_RD_ATOMIC);
}

/* Stock rxe takes counts and codes that are out of range, so programs give them. */
static void set_values(struct rxn_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct rxn_attr *own = &qp->attr;

	if (mask & IB_QP_ACCESS_FLAGS)
		own->access = attr->qp_access_flags;
	if (mask & IB_QP_QKEY)
		own->qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		own->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (mask & IB_QP_DEST_QPN)
		own->remote_qpn = attr->dest_qp_num;
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_cnt = min_t(u8, attr->retry_cnt, MAX_RETRIES);
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = min_t(u8, attr->rnr_retry, MAX_RETRIES);
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer % RXF_TIMER_CODES;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		own->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

void rxn_qp_halt(struct rxn_qp *qp, enum ib_qp_state state)
{
	struct rxf_ctx ctx;

	rxn_qp_lock(qp, &ctx);
	WRITE_ONCE(qp->state, state);
	qp->requester.failed = true;
	qp->responder.failed = true;
	qp->draining = false;
	rxn_qp_unlock(qp, &ctx);
	rxn_connection_close(qp);

	rxn_qp_lock(qp, &ctx);
	if (state == IB_QPS_RESET) {
		rxn_sq_discard(qp);
		rxn_rq_discard(qp);
		rxn_requester_start(&qp->requester, 0);
		rxn_responder_start(&qp->responder, 0, NULL, 0);
		qp->established = false;
		qp->told_last_wqe = false;
		kfree(qp->results);
		qp->results = NULL;
	} else {
		tasklet_schedule(&qp->tasklet);
	}
	rxn_qp_unlock(qp, &ctx);
}

static int set_path(struct rxn_qp *qp, const struct rdma_ah_attr *attr)
{
	struct rxn_path path;
	int err = rxn_path_init(&path, qp->device, attr);

	if (err)
		return err;
	rxn_connection_close(qp);
	qp->path = path;
	qp->ah_attr = *attr;
	qp->ah_attr.grh.sgid_attr = NULL;
	return 0;
}

/* Until the QP is in RTR, nothing that arrives reaches it. */
static int prepare_to_receive(struct rxn_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	u32 count = 0;
	struct rxf_ctx ctx;

	if (qp->attr.service == RXN_RC) {
		count = roundup_pow_of_two(attr->max_dest_rd_atomic ?: 1);
		kfree(qp->results);
		qp->results = kcalloc(count, sizeof(*qp->results), GFP_NOIO | __GFP_ACCOUNT);
		if (!qp->results)
			return -ENOMEM;
	}

	rxn_qp_lock(qp, &ctx);
	set_values(qp, attr, mask & (IB_QP_PATH_MTU | IB_QP_DEST_QPN));
	rxn_responder_start(&qp->responder, attr->rq_psn & RXF_PSN_MASK, qp->results, count);
	rxn_qp_unlock(qp, &ctx);
	return 0;
}

/* The QP may have failed by itself since it was seen in @from. */
static int enter(struct rxn_qp *qp, enum ib_qp_state from, enum ib_qp_state to,
		 const struct ib_qp_attr *attr, int mask)
{
	struct rxn_requester *requester = &qp->requester;

	if (qp->state != from)
		return -EINVAL;
	set_values(qp, attr, mask);
	if (from == IB_QPS_RTR)
		rxn_requester_start(requester, attr->sq_psn & RXF_PSN_MASK);
	if (from == IB_QPS_SQE) {
		if (rxn_sq_flush(qp))
			return -EBUSY;
		rxn_requester_start(requester, requester->end_psn);
	}

	WRITE_ONCE(qp->state, to);
	requester->fetching = to == IB_QPS_RTS;
	if (from != to) {
		qp->draining = to == IB_QPS_SQD;
		qp->tells_drained = (mask & IB_QP_EN_SQD_ASYNC_NOTIFY) && attr->en_sqd_async_notify;
	}
	if (to >= IB_QPS_RTS && qp->attr.service == RXN_UD)
		tasklet_schedule(&qp->tasklet);
	return 0;
}

static int modify(struct rxn_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = READ_ONCE(qp->state);
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;
	struct rxf_ctx ctx;
	int err = 0;

	if (to > IB_QPS_ERR || !ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask) ||
	    !are_values_valid(attr, mask))
		return -EINVAL;
	if (to == IB_QPS_ERR || to == IB_QPS_RESET) {
		rxn_qp_halt(qp, to);
		return 0;
	}
	if (qp->device->stopped)
		return -ENODEV;
	/* What is still on its way relies on the attributes as they are. */
	if (READ_ONCE(qp->draining) && to == IB_QPS_SQD)
		return -EINVAL;

	if (mask & IB_QP_AV)
		err = set_path(qp, &attr->ah_attr);
	if (!err && to == IB_QPS_RTR)
		err = prepare_to_receive(qp, attr, mask);
	if (!err && (mask & IB_QP_AV)) {
		err = rxn_connection_open(qp);
		if (err && to == IB_QPS_SQD)
			rxn_qp_halt(qp, IB_QPS_ERR);
	}
	if (err)
		return err;

	rxn_qp_lock(qp, &ctx);
	err = enter(qp, from, to, attr, mask);
	rxn_qp_unlock(qp, &ctx);
	return err;
}

int rxn_qp_modify(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct rxn_qp *qp = rxn_qp_of(ibqp);
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	mutex_lock(&qp->device->mutex);
	err = modify(qp, attr, mask);
	mutex_unlock(&qp->device->mutex);
	return err;
}

static void report(const struct rxn_qp *qp, struct ib_qp_attr *attr)
{
	const struct rxn_attr *own = &qp->attr;

	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.sq_draining = qp->draining,
		.en_sqd_async_notify = qp->tells_drained,
		.port_num = RXN_PORT,
		.ah_attr = qp->ah_attr,
		.path_mtu = ib_mtu_int_to_enum(own->mtu),
		.dest_qp_num = own->remote_qpn,
		.qkey = own->qkey,
		.qp_access_flags = own->access,
		.sq_psn = qp->requester.end_psn & RXF_PSN_MASK,
		.rq_psn = qp->responder.psn,
		.timeout = own->timeout,
		.retry_cnt = own->retry_cnt,
		.rnr_retry = own->rnr_retry,
		.min_rnr_timer = own->min_rnr_timer,
		.max_rd_atomic = own->max_rd_atomic,
		.max_dest_rd_atomic = own->max_dest_rd_atomic,
		.cap.max_send_wr = qp->sq.ring.mask,
		.cap.max_send_sge = qp->sq.limits.sges,
		.cap.max_inline_data = qp->sq.limits.inline_bytes,
		.cap.max_recv_wr = qp->own_rq.ring.mask,
		.cap.max_recv_sge = qp->own_rq.max_sges,
	};
}

int rxn_qp_query(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init)
{
	struct rxn_qp *qp = rxn_qp_of(ibqp);
	struct rxf_ctx ctx;

	mutex_lock(&qp->device->mutex);
	rxn_qp_lock(qp, &ctx);
	report(qp, attr);
	rxn_qp_unlock(qp, &ctx);
	mutex_unlock(&qp->device->mutex);

	*init = (struct ib_qp_init_attr){
		.qp_type = ibqp->qp_type,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq.signals_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.port_num = RXN_PORT,
	};
	return 0;
}
