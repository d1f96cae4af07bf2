// SPDX-License-Identifier: GPL-2.0
/* Receive queues, a QP's own and shared ones. */
#include <linux/if_vlan.h>

#include "qp.h"

struct rxn_srq {
	struct ib_srq ibsrq;
	struct rxn_rq rq;
};

static struct rxn_rq *rq_of(struct ib_srq *ibsrq)
{
	return &container_of(ibsrq, struct rxn_srq, ibsrq)->rq;
}

static int create_ring(struct rxn_ring *ring, u32 entries, u32 sges, struct ib_udata *udata)
{
	if (entries > RXN_MAX_WR || sges > RXN_MAX_SGE)
		return -EINVAL;
	return rxn_ring_create(ring, entries,
			       sizeof(struct rxe_recv_wqe) + sges * sizeof(struct rxe_sge), false,
			       udata);
}

static int rq_init(struct rxn_rq *rq, u32 *entries, u32 sges, struct ib_udata *udata)
{
	int err = create_ring(&rq->ring, *entries, sges, udata);

	spin_lock_init(&rq->lock);
	rq->max_sges = sges;
	if (!err)
		*entries = rq->ring.mask;
	return err;
}

int rxn_rq_create(struct rxn_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	qp->rq = init->srq ? rq_of(init->srq) : &qp->own_rq;
	if (init->srq)
		return 0;
	return rq_init(qp->rq, &init->cap.max_recv_wr, init->cap.max_recv_sge, udata);
}

static int post_one(struct rxn_rq *rq, const struct ib_recv_wr *wr)
{
	struct rxe_recv_wqe *wqe = rxn_ring_slot(&rq->ring, rxn_ring_producer(&rq->ring));

	if ((u32)wr->num_sge > rq->max_sges)
		return -EINVAL;
	if (rxn_ring_count(&rq->ring) == rq->ring.mask)
		return -ENOMEM;
	wqe->wr_id = wr->wr_id;
	wqe->dma.num_sge = wr->num_sge;
	memcpy(wqe->dma.sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	rxn_ring_produce(&rq->ring, 1);
	return 0;
}

/* A program writes its ring by itself, and cannot call this. */
static int post(struct rxn_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one(rq, wr);
		if (err)
			*bad = wr;
	}
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}

static int rq_post(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct rxn_qp *qp = rxn_qp_of(ibqp);
	int err;

	if (ibqp->srq || READ_ONCE(qp->state) == IB_QPS_RESET) {
		*bad = wr;
		return -EINVAL;
	}
	/* The queue's lock orders this against a flush: one of the two sees the other. */
	err = post(qp->rq, wr, bad);
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		tasklet_schedule(&qp->tasklet);
	return err;
}

bool rxn_rq_fetch(struct rxn_qp *qp, struct rxn_receive *receive)
{
	struct rxn_rq *rq = qp->rq;
	unsigned long flags;
	bool runs_low;
	u32 count;

	spin_lock_irqsave(&rq->lock, flags);
	count = rxn_ring_count(&rq->ring);
	if (count) {
		rxn_receive_copy(receive, rxn_ring_slot(&rq->ring, rq->ring.index), rq->max_sges);
		rxn_ring_consume(&rq->ring, 1);
	}
	runs_low = count && count <= rq->limit;
	if (runs_low)
		rq->limit = 0;
	spin_unlock_irqrestore(&rq->lock, flags);

	if (runs_low && rq->shared->event_handler) {
		struct ib_event event = {
			.event = IB_EVENT_SRQ_LIMIT_REACHED,
			.device = rq->shared->device,
			.element.srq = rq->shared,
		};

		rq->shared->event_handler(&event, rq->shared->srq_context);
	}
	return count;
}

/* The CM finds the sender's path by these. */
static void describe_datagram(struct ib_wc *wc, const struct sk_buff *skb)
{
	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = rxf_skb_is_v4(skb) ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	if (is_vlan_dev(skb->dev)) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = vlan_dev_vlan_id(skb->dev);
	}
}

void rxn_rq_complete(struct rxn_qp *qp, const struct rxn_receive *receive, u32 len,
		     const struct rxn_packet *last)
{
	struct ib_wc wc = {
		.wr_id = receive->wr_id,
		.status = receive->status,
		.opcode = IB_WC_RECV,
		.qp = &qp->ibqp,
		.port_num = RXN_PORT,
	};

	if (!last)
		return rxn_cq_add(qp->ibqp.recv_cq, &wc, false);

	wc.byte_len = len;
	wc.src_qp = last->source_qpn;
	if (last->traits & RXN_WRITE)
		wc.opcode = IB_WC_RECV_RDMA_WITH_IMM;
	if (last->traits & RXN_IMMEDIATE) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = cpu_to_be32(last->immediate);
	} else if (last->traits & RXN_INVALIDATE) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = last->immediate;
	}
	if (last->traits & RXN_DETH)
		describe_datagram(&wc, qp->datagram);
	rxn_qp_count(qp, RXN_RECEIVES);
	rxn_cq_add(qp->ibqp.recv_cq, &wc, last->solicited);
}

bool rxn_rq_flush(struct rxn_qp *qp)
{
	struct rxn_receive *receive = &qp->responder.receive;
	int budget;

	rxn_responder_flush(&qp->responder);
	if (qp->rq->shared) {
		if (!qp->told_last_wqe)
			rxn_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
		qp->told_last_wqe = true;
		return false;
	}

	for (budget = RXN_BUDGET; budget && rxn_rq_fetch(qp, receive); budget--) {
		receive->status = RXN_FLUSHED;
		rxn_rq_complete(qp, receive, 0, NULL);
	}
	return !budget;
}

void rxn_rq_discard(struct rxn_qp *qp)
{
	struct rxn_rq *rq = qp->rq;
	unsigned long flags;

	if (rq->shared)
		return;
	spin_lock_irqsave(&rq->lock, flags);
	rxn_ring_consume(&rq->ring, rxn_ring_count(&rq->ring));
	spin_unlock_irqrestore(&rq->lock, flags);
}

static int srq_destroy(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	rxn_ring_destroy(&rq_of(ibsrq)->ring);
	return 0;
}

static int srq_create(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct rxe_create_srq_resp response = {};
	struct rxn_rq *rq = rq_of(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!init->attr.max_wr || (udata && udata->outlen < sizeof(response)))
		return -EINVAL;

	init->attr.max_sge = max(init->attr.max_sge, 1U);
	rq->shared = ibsrq;
	rq->limit = init->attr.srq_limit;
	err = rq_init(rq, &init->attr.max_wr, init->attr.max_sge, udata);
	if (err || !udata)
		return err;

	response.mi = rxn_ring_info(&rq->ring);
	err = ib_copy_to_udata(udata, &response, sizeof(response));
	if (err)
		srq_destroy(ibsrq, udata);
	return err;
}

/* The provider says where it wants to be told of the new ring. */
static int report_ring(const struct rxn_ring *ring, struct ib_udata *udata)
{
	struct mminfo info = rxn_ring_info(ring);
	struct rxe_modify_srq_cmd command;

	if (udata->inlen < sizeof(command))
		return -EINVAL;
	if (ib_copy_from_udata(&command, udata, sizeof(command)) ||
	    copy_to_user(u64_to_user_ptr(command.mmap_info_addr), &info, sizeof(info)))
		return -EFAULT;
	return 0;
}

static int srq_modify(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct rxn_rq *rq = rq_of(ibsrq);
	struct rxn_ring ring = {};
	int err = 0;

	if (mask & IB_SRQ_MAX_WR) {
		err = attr->max_wr ? create_ring(&ring, attr->max_wr, rq->max_sges, udata) :
				     -EINVAL;
		if (!err && udata)
			err = report_ring(&ring, udata);
	}

	spin_lock_irq(&rq->lock);
	if (!err && (mask & IB_SRQ_LIMIT ? attr->srq_limit : rq->limit) >
			    (ring.shared ? ring.mask : rq->ring.mask))
		err = -EINVAL;
	if (!err && ring.shared)
		err = rxn_ring_exchange(&rq->ring, &ring);
	if (!err && (mask & IB_SRQ_LIMIT))
		rq->limit = attr->srq_limit;
	spin_unlock_irq(&rq->lock);
	rxn_ring_destroy(&ring);
	return err;
}

static int srq_query(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	const struct rxn_rq *rq = rq_of(ibsrq);

	*attr = (struct ib_srq_attr){
		.max_wr = READ_ONCE(rq->ring.mask),
		.max_sge = rq->max_sges,
		.srq_limit = READ_ONCE(rq->limit),
	};
	return 0;
}

static int srq_post(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad)
{
	return post(rq_of(ibsrq), wr, bad);
}

const struct ib_device_ops rxn_rq_ops = {
	.post_recv = rq_post,
	.create_srq = srq_create,
	.modify_srq = srq_modify,
	.query_srq = srq_query,
	.destroy_srq = srq_destroy,
	.post_srq_recv = srq_post,
	INIT_RDMA_OBJ_SIZE(ib_srq, rxn_srq, ibsrq),
};
