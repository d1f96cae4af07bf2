// SPDX-License-Identifier: GPL-2.0
/* Completion queues. A program's holds struct ib_uverbs_wc, and the kernel's struct ib_wc. */
#include "qp.h"

struct rxn_cq {
	struct ib_cq ibcq;
	spinlock_t lock; /* with interrupts off, for users in the kernel */
	struct rxn_ring ring;
	u8 armed; /* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP or both */
	bool overrun;
};

static struct rxn_cq *cq_of(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct rxn_cq, ibcq);
}

static int create_ring(struct rxn_ring *ring, u32 entries, struct ib_udata *udata)
{
	struct mminfo info;
	int err;

	if (!entries || entries > RXN_MAX_OBJECTS || (udata && udata->outlen < sizeof(info)))
		return -EINVAL;
	err = rxn_ring_create(ring, entries,
			      udata ? sizeof(struct ib_uverbs_wc) : sizeof(struct ib_wc), true,
			      udata);
	if (err || !udata)
		return err;

	info = rxn_ring_info(ring);
	err = ib_copy_to_udata(udata, &info, sizeof(info));
	if (err)
		rxn_ring_destroy(ring);
	return err;
}

static int cq_create(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct rxn_cq_request *request)
{
	struct rxn_cq *cq = cq_of(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	spin_lock_init(&cq->lock);
	err = create_ring(&cq->ring, attr->cqe, rxn_cq_udata(request));
	ibcq->cqe = cq->ring.mask;
	return err;
}

static int cq_resize(struct ib_cq *ibcq, rxn_cq_size entries, struct ib_udata *udata)
{
	struct rxn_cq *cq = cq_of(ibcq);
	struct rxn_ring ring;
	int err;

	err = create_ring(&ring, entries, udata);
	if (err)
		return err;
	spin_lock_irq(&cq->lock);
	err = rxn_ring_count(&cq->ring) > entries ? -EINVAL : rxn_ring_exchange(&cq->ring, &ring);
	ibcq->cqe = cq->ring.mask;
	spin_unlock_irq(&cq->lock);
	rxn_ring_destroy(&ring);
	return err;
}

static int cq_destroy(struct ib_cq *ibcq, struct ib_udata *udata)
{
	rxn_ring_destroy(&cq_of(ibcq)->ring);
	return 0;
}

/*
 * RoCE has no service levels. NICs put a datagram's IP version in their place, and
 * UCX drops an IPv4 datagram that does not say so.
 */
static u8 service_level(const struct ib_wc *wc)
{
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		return 0;
	return wc->network_hdr_type == RDMA_NETWORK_IPV4 ? 2 : 1;
}

static void put(struct rxn_ring *ring, const struct ib_wc *wc)
{
	void *slot = rxn_ring_slot(ring, ring->index);

	if (ring->mapping)
		*(struct ib_uverbs_wc *)slot = (struct ib_uverbs_wc){
			.wr_id = wc->wr_id,
			.status = wc->status,
			.opcode = wc->opcode,
			.byte_len = wc->byte_len,
			.ex.imm_data = wc->ex.imm_data,
			.qp_num = wc->qp->qp_num,
			.src_qp = wc->src_qp,
			.wc_flags = wc->wc_flags &
				    (IB_WC_GRH | IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE),
			.sl = service_level(wc),
			.port_num = wc->port_num,
		};
	else
		*(struct ib_wc *)slot = *wc;
	rxn_ring_produce(ring, 1);
}

void rxn_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited)
{
	u8 wakes = solicited || wc->status ? IB_CQ_SOLICITED_MASK : IB_CQ_NEXT_COMP;
	struct rxn_cq *cq = cq_of(ibcq);
	bool full, first_overrun;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	full = rxn_ring_count(&cq->ring) == cq->ring.mask;
	first_overrun = full && !cq->overrun;
	cq->overrun = full;
	wakes &= cq->armed;
	if (wakes)
		cq->armed = 0;
	if (!full)
		put(&cq->ring, wc);
	spin_unlock_irqrestore(&cq->lock, flags);

	if (wakes && ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	if (first_overrun && ibcq->event_handler) {
		struct ib_event event = {
			.event = IB_EVENT_CQ_ERR, .device = ibcq->device, .element.cq = ibcq
		};

		ibcq->event_handler(&event, ibcq->cq_context);
	}
	if (full)
		rxn_qp_fail(rxn_qp_of(wc->qp), RXN_FAULT_FATAL);
}

bool rxn_cq_is_empty(struct ib_cq *ibcq)
{
	struct rxn_cq *cq = cq_of(ibcq);
	unsigned long flags;
	bool empty;

	spin_lock_irqsave(&cq->lock, flags);
	empty = !rxn_ring_count(&cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return empty;
}

/* A program reads its ring by itself, and cannot call this. */
static int cq_poll(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct rxn_cq *cq = cq_of(ibcq);
	unsigned long flags;
	int i, count;

	spin_lock_irqsave(&cq->lock, flags);
	count = clamp_t(int, wanted, 0, rxn_ring_count(&cq->ring));
	for (i = 0; i < count; i++)
		wc[i] = *(struct ib_wc *)rxn_ring_slot(&cq->ring, rxn_ring_consumer(&cq->ring) + i);
	rxn_ring_consume(&cq->ring, count);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

static int cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct rxn_cq *cq = cq_of(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= how & IB_CQ_SOLICITED_MASK;
	missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && rxn_ring_count(&cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

const struct ib_device_ops rxn_cq_ops = {
	.create_cq = cq_create,
	.resize_user_cq = cq_resize,
	.destroy_cq = cq_destroy,
	.poll_cq = cq_poll,
	.req_notify_cq = cq_arm,
	INIT_RDMA_OBJ_SIZE(ib_cq, rxn_cq, ibcq),
};
