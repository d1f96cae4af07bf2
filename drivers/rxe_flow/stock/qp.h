/* SPDX-License-Identifier: GPL-2.0 */
/* Between the files of this folder. */
#ifndef RXF_STOCK_QP_H
#define RXF_STOCK_QP_H

#include <linux/rhashtable-types.h>
#include <rdma/ib_verbs.h>

#include "requester.h"
#include "responder.h"
#include "stock.h"

/* Lock order: RTNL, @mutex, a flow's lock. */
struct rxf_stock {
	struct rxf_port *port;
	/* rxe's own operations, which the wrappers call. */
	int (*modify_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata);
	int (*query_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			struct ib_qp_init_attr *init_attr);
	int (*destroy_qp)(struct ib_qp *qp, struct ib_udata *udata);

	struct mutex mutex; /* held to change a QP's state, and to close any flow */
	bool running; /* under @mutex */
	struct delayed_work check_work;
	/* By QP number, the values that rxe was not given. A failed QP can still be asked. */
	struct xarray retries;

	struct rhashtable connected; /* by struct ib_qp; read under RCU */
};

/* The driver's part of a flow. */
struct rxf_qp {
	struct rxf_flow *flow;
	struct rxf_stock *stock;
	struct ib_qp *ibqp; /* valid until the flow closes */
	struct rhash_head hash_node;
	struct work_struct timeout_work;
	int sgid_index;

	/* The rest is under the flow's lock. */
	bool overdue; /* it had failed at the last check */
	struct sk_buff_head queue; /* responses, or all of UC */
	struct rxf_requester requester;
	struct rxf_responder responder;
	struct rxf_chunk chunk; /* what peek() last found */
	struct sk_buff *copy; /* its packet, unless that is the request itself */
	struct rxf_icrc_patch patch;
};

static_assert(sizeof(struct rxf_qp) <= RXF_FLOW_PRIV_SIZE);

/* What rxf_flow_open() hands to ops->init(). */
struct rxf_qp_params {
	struct ib_qp *ibqp;
	int sgid_index;
};

/* wrappers.c. Unwrapping sleeps until no call is in progress. */
int rxf_wrappers_install(struct rxf_stock *stock);
void rxf_wrappers_remove(struct rxf_stock *stock);

/* qp.c. These need stock->mutex. */
void rxf_qp_connect(struct rxf_stock *stock, struct ib_qp *ibqp, const struct ib_qp_attr *attr);
void rxf_qp_set_attr(struct rxf_qp *qp, const struct ib_qp_attr *attr, int mask);
/* Call before rxe leaves the connection: no request is sent after it, and no response taken. */
void rxf_qp_quiesce(struct rxf_qp *qp);
void rxf_qp_close(struct rxf_qp *qp);

/* These need RCU, or stock->mutex. */
struct rxf_qp *rxf_qp_find(struct rxf_stock *stock, const struct ib_qp *ibqp);
struct rxf_qp *rxf_qp_of_socket(struct rxf_stock *stock, const struct sock *sk);

void rxf_qp_init(struct rxf_ctx *ctx, struct rxf_flow *flow, void *arg);
void rxf_qp_unhash(struct rxf_qp *qp);

/* From process context, for a flow that nobody can close meanwhile. Unlocking runs the flow. */
void rxf_qp_lock(struct rxf_ctx *ctx, struct rxf_qp *qp);
void rxf_qp_unlock(struct rxf_ctx *ctx);

/* Whether rxe has failed the QP by itself. May sleep. */
bool rxf_qp_has_failed(struct rxf_qp *qp);

/* queue.c. These need the flow's lock. */
void rxf_queue_add(struct rxf_ctx *ctx, struct sk_buff *skb);
void rxf_queue_purge(struct rxf_ctx *ctx);
/* Frees what the requester is done with, and tells the flow what is left. */
void rxf_queue_update(struct rxf_ctx *ctx);

/* response.c. These need the flow's lock. */
bool rxf_response_arrived(struct rxf_ctx *ctx, struct sk_buff *skb, const struct rxf_roce *roce);
/* Fails the QP with "retry exceeded". */
void rxf_response_abort(struct rxf_ctx *ctx);
/* Stops the requester. Returns a packet to wait for until rxe has freed it, or NULL. */
struct sk_buff *rxf_response_stop(struct rxf_ctx *ctx);

/* timeout.c */
void rxf_timeout_work(struct work_struct *work);
void rxf_timeout_check(struct rxf_ctx *ctx);

/* tunnel.c. Valid under RCU, or NULL. */
struct sock *rxf_find_tunnel(struct net *net, bool v4);

/* deliver.c */
void rxf_stock_deliver(struct rxf_port *port, int ifindex, struct sk_buff_head *packets);

#endif /* RXF_STOCK_QP_H */
