// SPDX-License-Identifier: GPL-2.0
#include "requester.h"

#include "scatter.h"

#define LOCAL_BUDGET 64
/* Local requests take no PSN, so the window does not bound them. */
#define MAX_OUTSTANDING 4096
#define ACKS_PER_WINDOW 4
/* Stock rxe answers all of a READ at once, so a large one is asked for in chunks. */
#define CHUNK_PSNS 256
/* No chunk starts further than this ahead of the responses. */
#define AHEAD_PSNS (2 * CHUNK_PSNS)
/* In a work request, this bit stands for the QP's own Q_Key. */
#define QKEY_OWN 0x80000000

static bool is_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static u32 end_of(const struct rxn_send *send)
{
	return send->psn + send->psns;
}

void rxn_requester_start(struct rxn_requester *requester, u32 psn)
{
	*requester = (struct rxn_requester){
		.qp = requester->qp,
		.attr = requester->attr,
		.window = 1,
		.unacked_psn = psn,
		.send_psn = psn,
		.asked_psn = psn,
		.fresh_psn = psn,
		.read_psn = psn,
		.end_psn = psn,
	};
}

struct rxn_send *rxn_requester_pop(struct rxn_requester *requester)
{
	struct rxn_send *send = requester->head, *next;

	if (!send)
		return NULL;
	next = send->next;
	requester->head = next;
	requester->count--;
	if (requester->cursor == send)
		requester->cursor = next;
	if (requester->awaited == send) {
		while (next && !(next->traits & RXN_HAS_RESULT))
			next = next->next;
		requester->awaited = next;
	}
	return send;
}

static bool is_done(const struct rxn_requester *requester, const struct rxn_send *send)
{
	return send->status ||
	       (send->psns ? !is_before(requester->unacked_psn, end_of(send)) : send->executed);
}

static void retire(struct rxn_requester *requester)
{
	while (requester->head && !requester->failed && is_done(requester, requester->head)) {
		struct rxn_send *send = rxn_requester_pop(requester);

		if (send->status)
			rxn_qp_fail(requester->qp, RXN_FAULT_SEND);
		rxn_sq_complete(requester->qp, send);
		kfree(send);
	}
}

void rxn_requester_abort(struct rxn_requester *requester, enum rxn_status status)
{
	if (!requester->head || requester->failed)
		return;
	if (status == RXN_RETRY_EXCEEDED)
		rxn_qp_count(requester->qp, RXN_RETRIES_EXCEEDED);
	requester->head->status = status;
	retire(requester);
}

static bool fetch(struct rxn_requester *requester, u64 now_ns)
{
	const struct rxn_attr *attr = requester->attr;
	struct rxn_send *send;

	if (!requester->fetching || requester->count == MAX_OUTSTANDING)
		return false;
	send = rxn_sq_fetch(requester->qp);
	if (!send)
		return false;

	send->psn = requester->end_psn;
	/* The standard has a datagram that is too long succeed, and send nothing. */
	if (attr->service == RXN_UD && send->len > attr->mtu)
		send->executed = true;
	else if (send->traits && !send->status)
		send->psns = rxf_psn_span(send->len, attr->mtu);
	requester->end_psn = end_of(send);

	if (requester->count++) {
		requester->tail->next = send;
	} else {
		requester->head = send;
		requester->quiet_ns = now_ns;
		requester->heard_ns = now_ns;
	}
	requester->tail = send;
	requester->cursor = send;
	if (!requester->awaited && (send->traits & RXN_HAS_RESULT))
		requester->awaited = send;
	return true;
}

/* A fence holds an invalidation behind everything, and anything else behind results. */
static bool is_fenced(const struct rxn_requester *requester, const struct rxn_send *send)
{
	if (!(send->flags & RXN_FENCE))
		return false;
	if (send->work == RXN_WR_LOCAL_INV)
		return send != requester->head;
	return requester->awaited && is_before(requester->awaited->psn, send->psn);
}

static void execute(struct rxn_qp *qp, struct rxn_send *send)
{
	if (send->work == RXN_WR_LOCAL_INV ? !rxn_key_invalidate(qp, send->immediate, false) :
					     !rxn_key_bind(qp, send))
		send->status = RXN_BIND_ERROR;
	send->executed = true;
}

bool rxn_requester_advance(struct rxn_requester *requester, u64 now_ns)
{
	int budget;

	for (budget = LOCAL_BUDGET; budget; budget--) {
		struct rxn_send *send;

		retire(requester);
		if (requester->failed || (!requester->cursor && !fetch(requester, now_ns)))
			return false;

		send = requester->cursor;
		if (send->status) {
			retire(requester);
			return false;
		}
		if (send->psns || (!send->executed && is_fenced(requester, send)))
			return false;
		if (send->executed)
			requester->cursor = send->next;
		else
			execute(requester->qp, send);
	}
	return true;
}

/*
 * Where the request packet that covers @psn stops. Chunks lie at fixed places, because a
 * responder repeats only what lies within one earlier request.
 */
static u32 chunk_end(const struct rxn_requester *requester, const struct rxn_send *send, u32 psn)
{
	/* One at a time, the path idles between chunks, so have fewer. */
	u32 size = requester->attr->max_rd_atomic > 1 ? CHUNK_PSNS : AHEAD_PSNS;
	u32 left = size - (psn - send->psn) % size;

	return psn + min(left, end_of(send) - psn);
}

/*
 * Stock rxe repeats a READ as an empty one or not by the length in the last RETH that it
 * has executed, and fails its QP if that is wrong. So the two kinds are never out together.
 */
static bool could_spoil_retry(const struct rxn_requester *requester, const struct rxn_send *send)
{
	return is_before(requester->unacked_psn, requester->read_psn) &&
	       requester->send_psn == requester->fresh_psn &&
	       !(send->traits & (RXN_SEND | RXN_ATOMIC)) &&
	       !send->remote.range.len != requester->empty_read;
}

u32 rxn_requester_ready(const struct rxn_requester *requester, u64 now_ns)
{
	u32 ahead = requester->send_psn - requester->unacked_psn;
	const struct rxn_send *send = requester->cursor;

	if (!send || !send->psns || send->status || requester->failed ||
	    now_ns < requester->resume_ns ||
	    ahead >= (requester->probing ? 1 : requester->window) ||
	    is_fenced(requester, send) || could_spoil_retry(requester, send))
		return 0;
	if (!(send->traits & RXN_HAS_RESULT))
		return end_of(send) - requester->send_psn;
	return requester->results < max_t(u8, requester->attr->max_rd_atomic, 1) &&
	       (!requester->results || ahead <= AHEAD_PSNS);
}

static u8 data_opcode(const struct rxn_send *send, bool first, bool last)
{
	u8 base = send->traits & RXN_WRITE ? RXF_OP_WRITE_FIRST : RXF_OP_SEND_FIRST;

	if (!last)
		return base + (first ? RXF_OP_SEND_FIRST : RXF_OP_SEND_MIDDLE);
	if (send->traits & RXN_INVALIDATE)
		return first ? RXF_OP_SEND_ONLY_INV : RXF_OP_SEND_LAST_INV;
	return base + (first ? RXF_OP_SEND_ONLY : RXF_OP_SEND_LAST) +
	       !!(send->traits & RXN_IMMEDIATE);
}

static void describe_data(const struct rxn_requester *requester, struct rxn_packet *packet,
			  u32 offset, u32 max_payload)
{
	const struct rxn_send *send = requester->cursor;
	const struct rxn_attr *attr = requester->attr;
	u32 len = min(send->len - offset, requester->probing ? attr->mtu : max_payload);
	u32 psns = rxf_psn_span(len, attr->mtu), end = packet->psn + psns;
	bool last = end == end_of(send);

	packet->opcode = attr->service | data_opcode(send, !offset, last);
	packet->len = len;
	packet->immediate = send->immediate;
	packet->solicited = last && (send->flags & RXN_SOLICITED) &&
			    (send->traits & (RXN_SEND | RXN_IMMEDIATE));
	packet->ack_request = attr->service == RXN_RC &&
			      (last || requester->probing ||
			       end % DIV_ROUND_UP(requester->window, ACKS_PER_WINDOW) < psns);
}

static void describe_result(const struct rxn_requester *requester, struct rxn_packet *packet,
			    u32 offset)
{
	const struct rxn_send *send = requester->cursor;
	u32 psns = chunk_end(requester, send, packet->psn) - packet->psn;

	packet->ack_request = true;
	packet->operand = send->remote.operand;
	packet->compare = send->remote.compare;
	packet->flush_type = send->remote.flush_type;
	packet->flush_level = send->remote.flush_level;

	switch (send->work) {
	case RXN_WR_READ:
		packet->opcode = RXF_OP_READ_REQUEST;
		packet->remote.addr += offset;
		packet->remote.len = min(send->len - offset, psns * requester->attr->mtu);
		break;
	case RXN_WR_COMPARE_SWAP:
		packet->opcode = RXF_OP_COMPARE_SWAP;
		break;
	case RXN_WR_FETCH_ADD:
		packet->opcode = RXF_OP_FETCH_ADD;
		break;
	case RXN_WR_FLUSH:
		packet->opcode = RXF_OP_FLUSH;
		break;
	default:
		packet->opcode = RXF_OP_ATOMIC_WRITE;
		packet->len = RXN_ATOMIC_LEN;
	}
}

static u32 offset_at(const struct rxn_requester *requester, const struct rxn_send *send, u32 psn)
{
	return (psn - send->psn) * requester->attr->mtu;
}

void rxn_requester_next(const struct rxn_requester *requester, struct rxn_packet *packet,
			u32 max_payload)
{
	const struct rxn_send *send = requester->cursor;
	const struct rxn_attr *attr = requester->attr;
	u32 offset = offset_at(requester, send, requester->send_psn);

	*packet = (struct rxn_packet){ .qpn = attr->remote_qpn, .psn = requester->send_psn };
	if (attr->service == RXN_UD) {
		packet->qpn = send->datagram.qpn;
		packet->qkey = send->datagram.qkey & QKEY_OWN ? attr->qkey : send->datagram.qkey;
		packet->source_qpn = attr->qpn;
	} else {
		packet->remote = send->remote.range;
	}

	if (send->traits & RXN_HAS_RESULT)
		describe_result(requester, packet, offset);
	else
		describe_data(requester, packet, offset, max_payload);
	packet->traits = rxn_traits(packet->opcode);
}

bool rxn_requester_read(struct rxn_requester *requester, const struct rxn_packet *packet, u8 *to)
{
	struct rxn_send *send = requester->cursor;
	u32 offset = offset_at(requester, send, packet->psn);

	if (send->flags & RXN_INLINE)
		memcpy(to, (const u8 *)send->sge + offset, packet->len);
	else if (!rxn_gather(requester->qp, send->sge, offset, to, packet->len))
		send->status = RXN_LOCAL_PROTECTION_ERROR;
	return !send->status;
}

static bool is_owed_answer(const struct rxn_requester *requester)
{
	return is_before(requester->unacked_psn, requester->asked_psn);
}

void rxn_requester_rewind(struct rxn_requester *requester, bool probe, u64 now_ns)
{
	requester->cursor = requester->head;
	requester->send_psn = requester->unacked_psn;
	requester->asked_psn = requester->unacked_psn;
	requester->results = 0;
	requester->retrying = requester->unacked_psn != requester->fresh_psn;
	requester->probing = probe;
	requester->quiet_ns = max(requester->quiet_ns, now_ns);
}

/* Everything before @psn has been answered. */
static void acknowledge(struct rxn_requester *requester, u32 psn, u64 now_ns)
{
	requester->unacked_psn = psn;
	retire(requester);
	/* An earlier round's answer has overtaken this round. */
	if (is_before(requester->send_psn, psn))
		rxn_requester_rewind(requester, false, now_ns);
	if (is_before(requester->asked_psn, psn))
		requester->asked_psn = psn;
	if (is_before(requester->read_psn, psn))
		requester->read_psn = psn;

	requester->quiet_ns = now_ns;
	requester->resume_ns = 0;
	requester->timeouts = 0;
	requester->rnr_naks = 0;
	requester->retrying = false;
	requester->probing = false;
	requester->renewed = false;
}

void rxn_requester_sent(struct rxn_requester *requester, const struct rxn_packet *packet,
			u64 now_ns)
{
	struct rxn_send *send = requester->cursor;
	u32 end = packet->psn + rxf_psn_span(packet->len, requester->attr->mtu);

	if (send->traits & RXN_HAS_RESULT) {
		end = chunk_end(requester, send, packet->psn);
		requester->results++;
	}
	if (is_before(requester->fresh_psn, end)) {
		requester->fresh_psn = end;
		if (send->traits & RXN_READ) {
			requester->read_psn = end;
			requester->empty_read = !send->len;
		}
	}

	if (!is_owed_answer(requester))
		requester->quiet_ns = now_ns;
	if (packet->ack_request)
		requester->asked_psn = end;
	requester->send_psn = end;
	if (end == end_of(send))
		requester->cursor = send->next;
	if (requester->attr->service != RXN_RC)
		acknowledge(requester, end, now_ns);
}

/* The PSN of the next result. No response acknowledges more than what is before it. */
static u32 due_psn(const struct rxn_requester *requester)
{
	const struct rxn_send *awaited = requester->awaited;

	if (!awaited)
		return requester->fresh_psn;
	return is_before(awaited->psn, requester->unacked_psn) ? requester->unacked_psn :
								 awaited->psn;
}

/* Everything behind one loss shows that loss, so go back for it only once. */
static enum rxn_verdict go_back_once(struct rxn_requester *requester, u64 now_ns)
{
	if (requester->retrying || requester->unacked_psn == requester->fresh_psn)
		return RXN_OBSOLETE;
	rxn_qp_count(requester->qp, RXN_RETRIES);
	rxn_requester_rewind(requester, false, now_ns);
	return RXN_LOSS;
}

/* Acknowledges what is before @psn, but no result that has not come. Returns whether all. */
static bool acknowledge_before(struct rxn_requester *requester, u32 psn, u64 now_ns)
{
	u32 due = due_psn(requester);
	u32 reach = is_before(due, psn) ? due : psn;

	if (reach != requester->unacked_psn)
		acknowledge(requester, reach, now_ns);
	return reach == psn;
}

/* A resumed READ may be answered as a new one or not, so any of its opcodes will do. */
static bool fits(const struct rxn_requester *requester, const struct rxn_packet *response, u32 psn,
		 u32 end)
{
	const struct rxn_send *send = requester->awaited;
	u32 len = 0;

	if (is_before(psn, send->psn) || is_before(chunk_end(requester, send, psn), end) ||
	    (end - psn > 1 && !response->large))
		return false;
	if (send->traits & RXN_READ)
		len = min(send->len - offset_at(requester, send, psn),
			  (end - psn) * requester->attr->mtu);
	return response->len == len && !(response->syndrome & RXF_SYNDROME_TYPE_MASK) &&
	       !(send->traits & RXN_ATOMIC) == !(response->traits & RXN_ORIGINAL);
}

/* A large response that is sent again may begin before what is due. */
static enum rxn_verdict take_result(struct rxn_requester *requester,
				    const struct rxn_packet *response, u32 psn, u32 end, u64 now_ns)
{
	struct rxn_send *send = requester->awaited;
	struct rxn_data data = response->payload;
	u32 due = due_psn(requester);
	u32 skip, len = response->len;

	if (!send || !is_before(due, end))
		return RXN_MISFIT;
	if (is_before(due, psn)) {
		acknowledge_before(requester, psn, now_ns);
		return go_back_once(requester, now_ns);
	}
	if (!fits(requester, response, psn, end))
		return RXN_MISFIT;

	if (send->traits & RXN_ATOMIC) {
		data = (struct rxn_data){ .bytes = (const u8 *)&response->operand };
		len = RXN_ATOMIC_LEN;
	}
	skip = (due - psn) * requester->attr->mtu;
	data.offset += skip;
	if (!rxn_scatter(requester->qp, send->sge, offset_at(requester, send, due), data,
			 len - skip, 0))
		send->status = RXN_LOCAL_PROTECTION_ERROR;
	if (end == chunk_end(requester, send, psn) && is_before(due, requester->send_psn))
		requester->results--;
	acknowledge(requester, end, now_ns);
	return RXN_TAKEN;
}

static enum rxn_verdict take_rnr_nak(struct rxn_requester *requester, u8 syndrome, u64 now_ns)
{
	const struct rxn_attr *attr = requester->attr;
	u64 wait_ns = rxf_rnr_wait_ns(syndrome);

	if (now_ns < requester->resume_ns)
		return RXN_OBSOLETE;
	rxn_qp_count(requester->qp, RXN_RNR_NAKS_RECEIVED);

	if (attr->rnr_retry != RXF_RETRY_FOR_EVER) {
		if (requester->rnr_naks++ >= attr->rnr_retry) {
			rxn_qp_count(requester->qp, RXN_RNR_RETRIES_EXCEEDED);
			rxn_requester_abort(requester, RXN_RNR_RETRY_EXCEEDED);
			return RXN_TAKEN;
		}
		/* The retries must last as long as stock rxe's, whose timer can be this late. */
		wait_ns += wait_ns / 8 + 2 * attr->tick_ns;
	}
	requester->timeouts = 0;
	requester->resume_ns = now_ns + wait_ns;
	rxn_requester_rewind(requester, true, requester->resume_ns);
	return RXN_NOT_READY;
}

static enum rxn_verdict take_fatal_nak(struct rxn_requester *requester, u8 syndrome, u32 psn,
				       u64 now_ns)
{
	enum rxn_status status = RXN_REMOTE_INVALID_REQUEST + syndrome - RXN_NAK_INVALID_REQUEST;

	if (syndrome > RXN_NAK_REMOTE_OPERATION)
		status = RXN_BAD_RESPONSE;
	/* The peer has failed, so a result that is missing can never come. */
	if (!acknowledge_before(requester, psn, now_ns))
		status = RXN_RETRY_EXCEEDED;
	rxn_requester_abort(requester, status);
	return RXN_TAKEN;
}

static enum rxn_verdict take_acknowledgement(struct rxn_requester *requester, u8 syndrome, u32 psn,
					     u64 now_ns)
{
	u8 type = syndrome & RXF_SYNDROME_TYPE_MASK;

	if (syndrome == RXF_SYNDROME_SEQUENCE) {
		rxn_qp_count(requester->qp, RXN_SEQUENCE_NAKS_RECEIVED);
		acknowledge_before(requester, psn, now_ns);
		return go_back_once(requester, now_ns);
	}
	if (type == RXF_SYNDROME_NAK)
		return take_fatal_nak(requester, syndrome, psn, now_ns);
	if (type != RXF_SYNDROME_ACK && type != RXF_SYNDROME_RNR_NAK)
		return RXN_MISFIT;

	if (type == RXF_SYNDROME_ACK) {
		/* The ACK of a repeated request may name a later PSN, and a result may follow. */
		bool repeated = requester->retrying;

		if (acknowledge_before(requester, psn + 1, now_ns))
			return RXN_TAKEN;
		requester->retrying |= repeated;
	} else if (acknowledge_before(requester, psn, now_ns)) {
		return take_rnr_nak(requester, syndrome, now_ns);
	}
	return go_back_once(requester, now_ns);
}

enum rxn_verdict rxn_requester_receive(struct rxn_requester *requester,
				       const struct rxn_packet *response, u64 now_ns)
{
	u32 psn = requester->unacked_psn + rxf_psn_diff(response->psn, requester->unacked_psn);
	u32 end = psn + rxf_psn_span(response->len, requester->attr->mtu);
	bool is_ack = response->opcode == RXF_OP_ACK;
	/* A sequence NAK names the PSN that the peer expects, which need not have been sent. */
	bool names_next = is_ack && response->syndrome == RXF_SYNDROME_SEQUENCE;

	if (requester->failed || !requester->head ||
	    !is_before(psn, requester->fresh_psn + names_next))
		return RXN_OBSOLETE;

	/* Even an old round's response shows that this round's may be queued behind it. */
	requester->quiet_ns = max(requester->quiet_ns, now_ns);
	requester->heard_ns = now_ns;
	if (!is_before(requester->unacked_psn, end))
		return RXN_OBSOLETE;
	return is_ack ? take_acknowledgement(requester, response->syndrome, psn, now_ns) :
			take_result(requester, response, psn, end, now_ns);
}

void rxn_requester_excuse(struct rxn_requester *requester, u64 progress_ns, u64 paused_ns,
			  bool paced, u64 now_ns)
{
	u64 quiet_ns = max(requester->quiet_ns, progress_ns) + paused_ns;

	if (paced && !is_owed_answer(requester))
		quiet_ns = now_ns;
	requester->quiet_ns = max(requester->quiet_ns, min(quiet_ns, now_ns));
	requester->heard_ns = min(max(requester->heard_ns, progress_ns) + paused_ns, now_ns);
}

bool rxn_requester_expire(struct rxn_requester *requester, u64 now_ns)
{
	const struct rxn_attr *attr = requester->attr;

	requester->quiet_ns = now_ns;
	if (!attr->timeout)
		return false;
	requester->timeouts++;
	if (attr->retry_cnt == RXF_RETRY_FOR_EVER)
		return requester->timeouts > attr->retry_cnt &&
		       now_ns >= requester->heard_ns + RXN_PATIENCE_NS;
	/* One retry is added: it asks a peer whether it is the one that delays the answer. */
	return requester->timeouts > attr->retry_cnt + 1U;
}

void rxn_requester_renew(struct rxn_requester *requester)
{
	if (!requester->renewed && requester->attr->retry_cnt != RXF_RETRY_FOR_EVER)
		requester->timeouts = 0;
	requester->renewed = true;
}
