// SPDX-License-Identifier: GPL-2.0
/* Decides which RC packets rxe sees and in what form, and makes those that fail its QP. */
#include "qp.h"
#include "rxe_flow/net/frame.h"

#define BTH_PAD_BYTE 1
#define BTH_PAD_SHIFT 4
#define BTH_PAD_MASK 0x30
#define BTH_VERSION_MASK 0x0f
#define BTH_PKEY 2
#define PKEY_MASK 0x7fff

/* Returns false for what rxe would drop. A request must not be taken as answered by that. */
static bool describe(const struct sk_buff *skb, const struct rxf_roce *roce,
		     struct rxf_response *response)
{
	const u8 *bth = rxf_skb_payload(skb);
	bool has_aeth = rxf_roce_has_aeth(roce->opcode);
	u32 overhead = RXF_ROCE_MIN_LEN + (has_aeth ? RXF_AETH_LEN : 0) +
		       ((bth[BTH_PAD_BYTE] & BTH_PAD_MASK) >> BTH_PAD_SHIFT);

	*response = (struct rxf_response){
		.psn = roce->psn,
		.len = rxf_skb_payload_len(skb) - overhead,
		.opcode = roce->opcode,
		.syndrome = has_aeth ? bth[RXF_BTH_LEN] : RXF_SYNDROME_ACK,
	};
	return rxf_skb_payload_len(skb) >= overhead && !(bth[BTH_PAD_BYTE] & BTH_VERSION_MASK) &&
	       (get_unaligned_be16(bth + BTH_PKEY) & PKEY_MASK) == PKEY_MASK;
}

/* Makes the writable @skb say what @response does. */
static void rewrite(struct sk_buff *skb, const struct rxf_response *response)
{
	u8 *bth = rxf_skb_payload(skb), *aeth = bth + RXF_BTH_LEN;

	if (rxf_roce_has_aeth(response->opcode)) {
		aeth[0] = response->syndrome;
	} else if (rxf_roce_has_aeth(bth[0])) {
		skb_trim(skb, skb->len - RXF_AETH_LEN);
		memmove(aeth, aeth + RXF_AETH_LEN, skb_tail_pointer(skb) - aeth);
	}
	bth[0] = response->opcode;
	put_unaligned_be24(response->psn, bth + RXF_BTH_PSN);
	rxf_skb_udp(skb)->check = 0;
	rxf_skb_set_lengths(skb);
	rxf_icrc_seal(skb->data, skb->len);
}

/* Has rxe see @response, which has no payload, as if from the peer. Returns it, or NULL. */
static struct sk_buff *inject(struct rxf_ctx *ctx, const struct rxf_response *response)
{
	const u32 len = RXF_ROCE_MIN_LEN + RXF_AETH_LEN;
	const struct rxf_conn *conn = ctx->conn;
	struct rxf_envelope envelope = { .source_port = conn->source_port, .ttl = IPDEFTTL };
	struct sk_buff *skb = rxf_frame_alloc(ctx->port, &conn->peer->addrs, &envelope, len, false);
	u8 *bth;

	if (!skb)
		return NULL;
	if (conn->peer->v4)
		swap(ip_hdr(skb)->saddr, ip_hdr(skb)->daddr);
	else
		swap(ipv6_hdr(skb)->saddr, ipv6_hdr(skb)->daddr);

	bth = memset(rxf_skb_payload(skb), 0, len);
	put_unaligned_be16(RXF_DEFAULT_PKEY, bth + BTH_PKEY);
	put_unaligned_be32(conn->local_qpn, bth + RXF_BTH_CAPABLE_BYTE);
	rewrite(skb, response);
	rxf_flow_inject(ctx, skb);
	return skb;
}

/*
 * rxe remembers through a reset that it was amid a READ's responses, and would refuse the
 * next connection's. An empty last response ends that, and completes nothing.
 */
static struct sk_buff *end_read(struct rxf_ctx *ctx, struct rxf_requester *requester)
{
	struct rxf_response last = { .psn = requester->unacked_psn, .opcode = RXF_OP_READ_LAST };

	if (!requester->mid_read)
		return NULL;
	requester->mid_read = false;
	return inject(ctx, &last);
}

struct sk_buff *rxf_response_stop(struct rxf_ctx *ctx)
{
	struct rxf_qp *qp = ctx->priv;
	struct sk_buff *skb = end_read(ctx, &qp->requester);

	rxf_requester_stop(&qp->requester);
	rxf_queue_update(ctx);
	return skb ? skb_get(skb) : NULL;
}

void rxf_response_abort(struct rxf_ctx *ctx)
{
	struct rxf_response nak = { .opcode = RXF_OP_ACK, .syndrome = RXF_SYNDROME_SEQUENCE };
	struct rxf_qp *qp = ctx->priv;

	if (!qp->requester.head)
		return;
	nak.psn = rxf_requester_failure_psn(&qp->requester);
	consume_skb(rxf_response_stop(ctx));
	/* Without memory for this, the next check of the QP fails it. */
	inject(ctx, &nak);
}

static bool request_arrived(struct rxf_ctx *ctx, const struct rxf_roce *request)
{
	struct rxf_qp *qp = ctx->priv;

	if (unlikely(rxf_responder_is_retry(&qp->responder, request)))
		qp->responder.suppressing = rxf_flow_delays_responses(ctx);
	return rxf_responder_admit(&qp->responder, request);
}

/* Only these can be changed by the requester. */
static bool may_change(const struct rxf_requester *requester, u8 opcode)
{
	return opcode == RXF_OP_ACK ||
	       (requester->mid_read && (opcode == RXF_OP_READ_FIRST || opcode == RXF_OP_READ_ONLY));
}

bool rxf_response_arrived(struct rxf_ctx *ctx, struct sk_buff *skb, const struct rxf_roce *roce)
{
	struct rxf_qp *qp = ctx->priv;
	struct rxf_requester *requester = &qp->requester;
	struct rxf_response response;
	unsigned int verdict;
	u8 syndrome;

	if (roce->kind == RXF_ROCE_REQUEST)
		return request_arrived(ctx, roce);
	if (!describe(skb, roce, &response)) {
		rxf_count(ctx->port, rx_malformed);
		return false;
	}
	/* Nothing may fail once the requester has taken the response. */
	if (may_change(requester, roce->opcode) && skb_ensure_writable(skb, skb->len)) {
		rxf_count(ctx->port, alloc_failures);
		return false;
	}

	syndrome = response.syndrome;
	verdict = rxf_requester_response(requester, &response, ctx->now_ns);
	if (verdict & RXF_RESPONSE_ABORT)
		rxf_response_abort(ctx);
	if (verdict & RXF_RESPONSE_LOSS)
		rxf_flow_rewind(ctx, requester->unacked_psn, RXF_REWIND_LOSS);
	if (verdict & RXF_RESPONSE_RNR) {
		rxf_count(ctx->port, rnr_naks);
		rxf_flow_rewind(ctx, requester->unacked_psn, RXF_REWIND_OTHER);
		rxf_flow_set_timer(ctx, requester->resume_ns);
	}
	rxf_queue_update(ctx);

	if (!verdict)
		rxf_count(ctx->port, rx_obsolete_responses);
	if (!(verdict & RXF_RESPONSE_DELIVER))
		return false;
	if (unlikely(requester->failed))
		end_read(ctx, requester);
	if (response.opcode != roce->opcode || response.psn != roce->psn ||
	    response.syndrome != syndrome)
		rewrite(skb, &response);
	return true;
}
