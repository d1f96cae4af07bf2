// SPDX-License-Identifier: GPL-2.0
/* Puts roce/read.c between rxe's requests and a flow's queue. */
#include "reads.h"

#include <linux/delay.h>

#include "gate.h"
#include "held.h"
#include "qp.h"
#include "watch.h"

#define FINISH_TIMEOUT (10 * HZ)
/* For one flow, where the caller holds RTNL and can be refused. */
#define POLITE_TIMEOUT (2 * HZ)
#define FINISH_POLL_MS 10

/*
 * A QP that was at work before the module came shows it within one ACK timeout,
 * by a response or by a retry. Its timer may be late, so allow for two.
 */
static bool is_inherited(const struct rxf_visit *visit)
{
	const struct rxf_flow *flow = visit->flow;
	u64 joined_ns = READ_ONCE(visit->port->joined_ns);

	return flow->reading.overheard ||
	       (joined_ns &&
		flow->reading.since_ns < joined_ns + 2 * flow->watch.retry_ns);
}

static struct rxf_read_terms terms_of(const struct rxf_visit *visit)
{
	const struct rxf_flow *flow = visit->flow;
	const struct rxf_watch *watch = &flow->watch;

	/* What was learned before the QP began to send may not hold. */
	if (!watch->qpn || watch->verified_ns < flow->reading.since_ns)
		return (struct rxf_read_terms){};

	return (struct rxf_read_terms){
		.mtu = watch->mtu,
		.depth = watch->read_depth,
		.inherited = is_inherited(visit),
		.leaving = READ_ONCE(visit->port->leaving),
	};
}

void rxf_reads_add(struct rxf_visit *visit, struct sk_buff *skb)
{
	static const struct rxf_read_terms irrelevant;
	const struct rxf_roce *roce = &RXF_TX_CB(skb)->roce;
	struct rxf_flow *flow = visit->flow;

	if (unlikely(!flow->reading.since_ns))
		flow->reading.since_ns = visit->now_ns;

	if (rxf_roce_wants_result(roce) || !skb_queue_empty(&flow->held.waiting)) {
		rxf_held_add_waiting(flow, skb);
		return;
	}
	/* A message's last packet tells all that the others would. */
	if (!rxf_roce_continues(roce))
		rxf_reads_admit(&flow->reading.reads, roce, &irrelevant);
	rxf_held_add(flow, skb, false);
}

static void narrow(struct sk_buff *skb, u32 mtu, u32 skip_psns, u32 bytes)
{
	struct rxf_tx_cb *cb = RXF_TX_CB(skb);

	rxf_read_narrow(rxf_skb_payload(skb), mtu, skip_psns, bytes);
	rxf_icrc_seal(skb->data, skb->len);
	cb->roce.psn = rxf_psn_add(cb->roce.psn, skip_psns);
	cb->roce.read_bytes = bytes;
	cb->narrowed = true;
}

/* Queues a request for the first @psns of the READ @skb, which keeps the rest. */
static int cut(struct rxf_flow *flow, struct sk_buff *skb, u32 psns, u32 mtu)
{
	struct sk_buff *piece = skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN);

	if (!piece)
		return -ENOMEM;
	narrow(piece, mtu, 0, psns * mtu);
	narrow(skb, mtu, psns, RXF_TX_CB(skb)->roce.read_bytes - psns * mtu);
	rxf_held_add(flow, piece, false);
	rxf_count(flow->port, tx_read_pieces);
	return 0;
}

static int release_one(struct rxf_visit *visit, struct sk_buff *skb)
{
	const struct rxf_roce *roce = &RXF_TX_CB(skb)->roce;
	struct rxf_read_terms terms = terms_of(visit);
	struct rxf_flow *flow = visit->flow;
	int psns;

	/* Until the QP is known, a READ cannot be cut, nor any response be judged. */
	if (!terms.mtu && rxf_roce_wants_result(roce) && rxf_watch_inquire(visit))
		return -EAGAIN;

	psns = rxf_reads_admit(&flow->reading.reads, roce, &terms);
	if (psns > 0)
		return cut(flow, skb, psns, terms.mtu);
	if (!psns)
		rxf_held_end_wait(flow);
	return psns;
}

void rxf_reads_release(struct rxf_visit *visit)
{
	struct sk_buff *skb;
	int err = 0;

	while (!err && (skb = skb_peek(&visit->flow->held.waiting)))
		err = release_one(visit, skb);
	if (err == -ENOMEM)
		rxf_gate_wait_for_memory(visit);
}

void rxf_reads_response(struct rxf_flow *flow, struct sk_buff *skb,
			const struct rxf_roce *response)
{
	struct rxf_reading *reading = &flow->reading;

	if (response->kind != RXF_ROCE_RESULT)
		return;
	if (!reading->since_ns)
		reading->overheard = true;

	/* Going on past what rxe drops would leave it nothing to retry from. */
	if (!rxf_reads_open(&reading->reads) || rxf_skb_is_intact(skb))
		rxf_reads_hear(&reading->reads, response);
}

void rxf_reads_end(struct rxf_flow *flow)
{
	rxf_reads_forget(&flow->reading.reads);
	flow->reading.since_ns = 0;
	flow->reading.overheard = false;
}

/* Returns the number of the flow's QP if it has a piece outstanding, or else 0. */
static u32 unfinished_qpn(struct rxf_port *port, unsigned long id)
{
	struct rxf_visit visit;
	struct rxf_flow *flow;
	u32 qpn = 0;

	rcu_read_lock();
	local_bh_disable();
	flow = xa_load(&port->flows_by_id, id);
	if (flow && rxf_flow_enter(&visit, flow)) {
		if (rxf_reads_open(&flow->reading.reads)) {
			qpn = flow->watch.qpn;
			rxf_watch_request(flow);
		}
		rxf_flow_leave(&visit);
	}
	local_bh_enable();
	rcu_read_unlock();
	return qpn;
}

static u32 wait_for_flow(struct rxf_port *port, unsigned long id,
			 unsigned long deadline)
{
	u32 qpn;

	while ((qpn = unfinished_qpn(port, id)) && time_before(jiffies, deadline))
		msleep(FINISH_POLL_MS);
	return qpn;
}

int rxf_reads_finish(struct rxf_port *port, bool force)
{
	unsigned long deadline = jiffies + FINISH_TIMEOUT;
	struct rxf_flow *flow;
	unsigned long id;

	WRITE_ONCE(port->leaving, true);
	synchronize_net();

	xa_for_each(&port->flows_by_id, id, flow) {
		unsigned long polite = jiffies + POLITE_TIMEOUT;
		bool in_full = force || time_after(polite, deadline);
		u32 qpn = wait_for_flow(port, id, in_full ? deadline : polite);

		if (qpn && !force)
			return -EBUSY;
		/* The peer would ignore its retries, perhaps for ever. */
		if (qpn) {
			ibdev_warn(port->ibdev, "rxe_flow: failing QP %u, whose peer left a split READ unanswered\n",
				   qpn);
			rxf_qp_fail(port, qpn);
		}
		cond_resched();
	}
	return 0;
}
