/* SPDX-License-Identifier: GPL-2.0 */
/* How a flow pulls packets from its driver. All are called under the flow's lock. */
#ifndef RXF_SOURCE_H
#define RXF_SOURCE_H

#include "rxe_flow/net/conn.h"

/* Why a requester goes back to an earlier PSN. */
enum rxf_rewind_cause {
	RXF_REWIND_TIMEOUT,
	RXF_REWIND_LOSS, /* a NAK, or a gap in the responses */
	RXF_REWIND_OTHER, /* no sign of congestion */
};

/*
 * A packet starts at its IP header and has an rxf_tx_cb. The driver has charged it
 * to the flow's quota by the time it is taken, and unless it is lent the charge goes
 * with it. The driver must be able to send an RC request again until it is answered.
 */
struct rxf_source {
	/* The packet that is next in @lane, or NULL. */
	struct sk_buff *(*peek)(struct rxf_ctx *ctx, enum rxf_lane lane);
	/* Gives the caller a reference to that packet, with AckReq set if @ack_request. */
	void (*take)(struct rxf_ctx *ctx, enum rxf_lane lane, bool ack_request);
	/* Whether the peer has answered the request at @psn. */
	bool (*is_answered)(struct rxf_ctx *ctx, u32 psn);
	/* Packets are made as they are asked for, so a backlog holds no memory. */
	bool on_demand;
};

#endif /* RXF_SOURCE_H */
