// SPDX-License-Identifier: GPL-2.0
/* The steps of a request return the syndrome that it earns. */
#include "responder.h"

#include "scatter.h"

#define ACK RXF_SYNDROME_ACK_UNLIMITED
#define FLUSH_TYPES 3
#define FLUSH_ACCESS_SHIFT 8
#define FLUSH_LEVEL_REGION 1

void rxn_responder_start(struct rxn_responder *responder, u32 psn, struct rxn_result *results,
			 u32 count)
{
	*responder = (struct rxn_responder){
		.qp = responder->qp,
		.attr = responder->attr,
		.psn = psn,
		.results = results,
		.mask = count - 1,
	};
}

static struct rxn_result *result_at(const struct rxn_responder *responder, u32 index)
{
	return &responder->results[index & responder->mask];
}

static u32 span_of(const struct rxn_responder *responder, const struct rxn_result *result)
{
	return result->atomic ? 1 : rxf_psn_span(result->source.len, responder->attr->mtu);
}

/* Makes the packets from @next to @stop all that the result at @index owes. */
static void owe(struct rxn_responder *responder, u32 index, u32 next, u32 stop)
{
	struct rxn_result *result = result_at(responder, index);

	responder->owed_packets += (stop - next) - (result->stop - result->next);
	result->next = next;
	result->stop = stop;

	if ((s32)(index - responder->oldest_owed) < 0)
		responder->oldest_owed = index;
	for (; responder->oldest_owed != responder->end; responder->oldest_owed++) {
		result = result_at(responder, responder->oldest_owed);
		if (result->next != result->stop)
			break;
	}
}

static void answer(struct rxn_responder *responder, u8 syndrome, u32 psn)
{
	responder->syndrome = syndrome;
	responder->ack_psn = psn;
	responder->owes_ack = true;
}

/* A result at @psn acknowledges all that is before it. */
static void imply_ack(struct rxn_responder *responder, u32 psn)
{
	if (responder->syndrome == ACK && rxf_psn_diff(responder->ack_psn, psn) < 0)
		responder->owes_ack = false;
}

static void complete_receive(struct rxn_responder *responder, const struct rxn_packet *last)
{
	responder->has_receive = false;
	rxn_rq_complete(responder->qp, &responder->receive, responder->placed, last);
}

static u8 fail_receive(struct rxn_responder *responder, enum rxn_status status, u8 syndrome)
{
	rxn_qp_fail(responder->qp, RXN_FAULT_RECEIVE);
	responder->receive.status = status;
	complete_receive(responder, NULL);
	return syndrome;
}

void rxn_responder_flush(struct rxn_responder *responder)
{
	responder->receive.status = RXN_FLUSHED;
	if (responder->has_receive)
		complete_receive(responder, NULL);
}

static u8 need_receive(struct rxn_responder *responder)
{
	if (!responder->has_receive && !rxn_rq_fetch(responder->qp, &responder->receive))
		return RXF_SYNDROME_RNR_NAK | responder->attr->min_rnr_timer;
	responder->has_receive = true;
	if (responder->receive.status)
		return fail_receive(responder, responder->receive.status, RXN_NAK_REMOTE_OPERATION);
	return ACK;
}

static u8 place(struct rxn_responder *responder, struct rxn_data data, u32 len)
{
	if (!rxn_scatter(responder->qp, responder->receive.sge, responder->placed, data, len,
			 RXN_ACCESS_RECEIVE))
		return fail_receive(responder, RXN_LOCAL_PROTECTION_ERROR,
				    RXN_NAK_REMOTE_OPERATION);
	responder->placed += len;
	return ACK;
}

static u8 execute_send(struct rxn_responder *responder, const struct rxn_packet *request)
{
	u8 syndrome = need_receive(responder);

	if (syndrome != ACK)
		return syndrome;
	if (request->len > responder->receive.len - responder->placed) {
		if (responder->attr->service != RXN_RC)
			return RXN_NAK_INVALID_REQUEST;
		return fail_receive(responder, RXN_LOCAL_LENGTH_ERROR, RXN_NAK_INVALID_REQUEST);
	}

	syndrome = place(responder, request->payload, request->len);
	if (syndrome != ACK || !(request->traits & RXN_LAST))
		return syndrome;
	if ((request->traits & RXN_INVALIDATE) &&
	    !rxn_key_invalidate(responder->qp, request->immediate, true))
		return fail_receive(responder, RXN_REMOTE_INVALID_REQUEST, RXN_NAK_INVALID_REQUEST);
	complete_receive(responder, request);
	return ACK;
}

/* The key of an empty READ or WRITE is not looked at. */
static u8 check_remote(struct rxn_responder *responder, const struct rxn_sge *range, u32 access)
{
	if (!(responder->attr->access & access) || range->len > RXN_MAX_MESSAGE)
		return RXN_NAK_INVALID_REQUEST;
	if (range->len && !rxn_memory_check(responder->qp, range, access))
		return RXN_NAK_REMOTE_ACCESS;
	return ACK;
}

static u8 execute_write(struct rxn_responder *responder, const struct rxn_packet *request)
{
	struct rxn_sge part;
	u8 syndrome = ACK;
	u32 left;

	if (request->traits & RXN_FIRST) {
		responder->target = request->remote;
		syndrome = check_remote(responder, &request->remote, RXN_ACCESS_REMOTE_WRITE);
	}
	left = responder->target.len - responder->placed;
	if (syndrome == ACK &&
	    (request->traits & RXN_LAST ? request->len != left : request->len >= left))
		syndrome = RXN_NAK_INVALID_REQUEST;
	if (syndrome == ACK && (request->traits & RXN_IMMEDIATE))
		syndrome = need_receive(responder);
	if (syndrome != ACK)
		return syndrome;

	part = (struct rxn_sge){ responder->target.addr + responder->placed, request->len,
				 responder->target.key };
	if (part.len &&
	    !rxn_memory_write(responder->qp, &part, RXN_ACCESS_REMOTE_WRITE, &request->payload))
		return RXN_NAK_REMOTE_ACCESS;
	responder->placed += part.len;
	if (request->traits & RXN_IMMEDIATE)
		complete_receive(responder, request);
	return ACK;
}

static u8 execute_atomic(struct rxn_responder *responder, const struct rxn_packet *request,
			 u64 *original)
{
	bool is_write = request->traits & RXN_ATOMIC_WRITE;
	u32 access = is_write ? RXN_ACCESS_REMOTE_WRITE : RXN_ACCESS_REMOTE_ATOMIC;

	if (!(responder->attr->access & access) || request->remote.addr % RXN_ATOMIC_LEN ||
	    request->remote.len != RXN_ATOMIC_LEN || (is_write && request->len != RXN_ATOMIC_LEN))
		return RXN_NAK_INVALID_REQUEST;
	return rxn_memory_atomic(responder->qp, request, original) ? ACK : RXN_NAK_REMOTE_ACCESS;
}

static u8 execute_flush(struct rxn_responder *responder, const struct rxn_packet *request)
{
	u32 access = request->flush_type << FLUSH_ACCESS_SHIFT;

	if (!access || request->flush_type > FLUSH_TYPES ||
	    request->flush_level > FLUSH_LEVEL_REGION || (access & ~responder->attr->access))
		return RXN_NAK_INVALID_REQUEST;
	if (request->flush_level == FLUSH_LEVEL_REGION)
		access |= RXN_ACCESS_WHOLE;
	return rxn_memory_flush(responder->qp, &request->remote, access) ? ACK :
									   RXN_NAK_REMOTE_ACCESS;
}

static u8 execute_result(struct rxn_responder *responder, const struct rxn_packet *request)
{
	struct rxn_result result = { .psn = request->psn, .msn = responder->msn + 1 };
	u64 original = 0;
	u8 syndrome;

	if (!responder->attr->max_dest_rd_atomic && !(request->traits & RXN_FLUSH))
		return RXN_NAK_INVALID_REQUEST;
	/* Stock rxe takes any number at once, so a requester that asks for too many only waits. */
	if (responder->end - responder->oldest_owed > responder->mask)
		return RXF_SYNDROME_SEQUENCE;

	if (request->traits & RXN_READ) {
		syndrome = check_remote(responder, &request->remote, RXN_ACCESS_REMOTE_READ);
		result.source = request->remote;
	} else if (request->traits & RXN_FLUSH) {
		syndrome = execute_flush(responder, request);
	} else {
		syndrome = execute_atomic(responder, request, &original);
		result.atomic = request->traits & RXN_ATOMIC;
		result.original = original;
	}
	if (syndrome != ACK)
		return syndrome;

	*result_at(responder, responder->end++) = result;
	responder->kept += responder->kept <= responder->mask;
	owe(responder, responder->end - 1, 0, span_of(responder, &result));
	responder->psn = rxf_psn_add(responder->psn, span_of(responder, &result) - 1);
	return ACK;
}

/* Whether @request can follow the packet before it, and is as long as its place demands. */
static bool is_well_formed(const struct rxn_responder *responder, const struct rxn_packet *request)
{
	u16 traits = request->traits;
	u32 mtu = responder->attr->mtu;

	if (traits & RXN_FIRST ? responder->operation : !(responder->operation & traits))
		return false;
	if (request->len > mtu && !request->large)
		return false;
	if (!(traits & RXN_LAST))
		return request->len && !(request->len % mtu);
	return request->len || (traits & RXN_FIRST);
}

static u32 last_psn(const struct rxn_responder *responder, const struct rxn_packet *request)
{
	return rxf_psn_add(request->psn, rxf_psn_span(request->len, responder->attr->mtu) - 1);
}

static u8 execute(struct rxn_responder *responder, const struct rxn_packet *request)
{
	u16 traits = request->traits;
	u8 syndrome;

	if (!is_well_formed(responder, request))
		return RXN_NAK_INVALID_REQUEST;
	if (traits & RXN_FIRST)
		responder->placed = 0;

	if (traits & RXN_SEND)
		syndrome = execute_send(responder, request);
	else if (traits & RXN_WRITE)
		syndrome = execute_write(responder, request);
	else
		syndrome = execute_result(responder, request);
	if (syndrome != ACK)
		return syndrome;

	responder->psn = rxf_psn_add(responder->psn,
				     rxf_psn_span(request->len, responder->attr->mtu));
	responder->operation = traits & RXN_LAST ? 0 : traits & (RXN_SEND | RXN_WRITE);
	responder->msn += !!(traits & RXN_LAST);
	return ACK;
}

/* Whether @request asks for @result again, or for whole packets of it from @skip on. */
static bool repeats(const struct rxn_responder *responder, const struct rxn_result *result,
		    const struct rxn_packet *request, u32 skip)
{
	const struct rxn_sge *asked = &request->remote, *source = &result->source;
	u32 offset = skip * responder->attr->mtu;

	if (result->atomic != !!(request->traits & RXN_ATOMIC))
		return false;
	if (result->atomic)
		return true;
	if (!(request->traits & RXN_READ) || !asked->len)
		return !source->len;
	return asked->key == source->key && asked->addr == source->addr + offset &&
	       (asked->len == source->len - offset ||
		(asked->len < source->len - offset && !(asked->len % responder->attr->mtu)));
}

static void repeat_result(struct rxn_responder *responder, const struct rxn_packet *request)
{
	u32 bytes = request->traits & RXN_READ ? request->remote.len : 0;
	u32 index = responder->end;

	while (index-- != responder->end - responder->kept) {
		struct rxn_result *result = result_at(responder, index);
		u32 skip = (request->psn - result->psn) & RXF_PSN_MASK;

		if (skip >= span_of(responder, result))
			continue;
		if (!repeats(responder, result, request, skip))
			return;
		/* Unless it has left whole once, a failure is still the QP's. */
		result->repeated |= result->next == result->stop;
		result->start = skip;
		owe(responder, index, skip, skip + rxf_psn_span(bytes, responder->attr->mtu));
		imply_ack(responder, request->psn);
		return;
	}
}

/* Its ACK names its own PSN, because stock rxe mistakes one that runs ahead of a retry. */
static void take_duplicate(struct rxn_responder *responder, const struct rxn_packet *request)
{
	u32 psn = last_psn(responder, request);

	rxn_qp_count(responder->qp, RXN_DUPLICATE_REQUESTS);
	if (request->traits & RXN_HAS_RESULT)
		repeat_result(responder, request);
	else if (!responder->owes_ack || rxf_psn_diff(psn, responder->ack_psn) > 0)
		answer(responder, ACK, psn);
}

static void refuse(struct rxn_responder *responder, u8 syndrome, u32 psn)
{
	answer(responder, syndrome, psn);
	responder->refusing = true;
	if (syndrome == RXF_SYNDROME_SEQUENCE)
		rxn_qp_count(responder->qp, RXN_SEQUENCE_NAKS_SENT);
	else if ((syndrome & RXF_SYNDROME_TYPE_MASK) == RXF_SYNDROME_RNR_NAK)
		rxn_qp_count(responder->qp, RXN_RNR_NAKS_SENT);
	else if (!responder->failed)
		rxn_qp_fail(responder->qp, syndrome == RXN_NAK_REMOTE_ACCESS ? RXN_FAULT_ACCESS :
									       RXN_FAULT_REQUEST);
}

static void receive_reliable(struct rxn_responder *responder, const struct rxn_packet *request)
{
	s32 ahead = rxf_psn_diff(request->psn, responder->psn);
	u8 syndrome;

	if (ahead < 0 && rxf_psn_diff(last_psn(responder, request), responder->psn) < 0)
		return take_duplicate(responder, request);
	/* A large packet that is sent again may be cut elsewhere, and so begin too early. */
	if (ahead) {
		if (!responder->refusing || ahead < 0)
			refuse(responder, RXF_SYNDROME_SEQUENCE, responder->psn);
		return;
	}

	syndrome = execute(responder, request);
	/* Its completion has found the CQ full. */
	if (syndrome == ACK && responder->failed)
		syndrome = RXN_NAK_REMOTE_OPERATION;
	if (syndrome != ACK)
		return refuse(responder, syndrome, request->psn);

	/* A NAK that has not left is out of date, but what it acknowledged is still owed. */
	if (responder->refusing && responder->owes_ack)
		answer(responder, ACK, rxf_psn_add(request->psn, RXF_PSN_MASK));
	responder->refusing = false;
	if (request->traits & RXN_HAS_RESULT)
		imply_ack(responder, request->psn);
	else if (request->ack_request)
		answer(responder, ACK, last_psn(responder, request));
}

/* After a gap or an error, UC drops all up to the next first packet. */
static bool receive_unreliable(struct rxn_responder *responder, const struct rxn_packet *request)
{
	if (request->psn != responder->psn || (request->traits & RXN_FIRST))
		responder->operation = 0;
	responder->psn = request->psn;
	if (execute(responder, request) == ACK)
		return true;
	responder->operation = 0;
	return false;
}

bool rxn_responder_receive(struct rxn_responder *responder, const struct rxn_packet *request)
{
	if (responder->failed)
		return true;
	if (responder->attr->service != RXN_RC)
		return receive_unreliable(responder, request);
	receive_reliable(responder, request);
	return true;
}

bool rxn_responder_datagram(struct rxn_responder *responder, const struct rxn_packet *packet,
			    const u8 *grh)
{
	struct rxn_data header = { .bytes = grh };

	responder->placed = 0;
	if (responder->failed || need_receive(responder) != ACK ||
	    RXN_GRH_LEN + packet->len > responder->receive.len ||
	    place(responder, header, RXN_GRH_LEN) != ACK ||
	    place(responder, packet->payload, packet->len) != ACK)
		return false;
	complete_receive(responder, packet);
	return true;
}

static void describe_result(const struct rxn_responder *responder, struct rxn_packet *packet,
			    u32 max_payload)
{
	const struct rxn_result *result = result_at(responder, responder->oldest_owed);
	u32 mtu = responder->attr->mtu;
	u32 psns = min(result->stop - result->next, max_payload / mtu);
	bool first = result->next == result->start, last = result->next + psns == result->stop;

	packet->psn = rxf_psn_add(result->psn, result->next);
	packet->msn = result->msn;
	packet->syndrome = ACK;
	if (result->atomic) {
		packet->opcode = RXF_OP_ATOMIC_ACK;
		packet->operand = result->original;
		return;
	}

	packet->len = min(result->source.len - result->next * mtu, psns * mtu);
	if (first)
		packet->opcode = last ? RXF_OP_READ_ONLY : RXF_OP_READ_FIRST;
	else
		packet->opcode = last ? RXF_OP_READ_LAST : RXF_OP_READ_MIDDLE;
}

void rxn_responder_next(const struct rxn_responder *responder, struct rxn_packet *packet,
			u32 max_payload)
{
	*packet = (struct rxn_packet){
		.qpn = responder->attr->remote_qpn,
		.opcode = RXF_OP_ACK,
		.psn = responder->ack_psn,
		.syndrome = responder->syndrome,
		.msn = responder->msn,
	};
	if (responder->owed_packets)
		describe_result(responder, packet, max_payload);
	packet->traits = rxn_traits(packet->opcode);
}

void rxn_responder_forget(struct rxn_responder *responder)
{
	while (responder->owed_packets)
		owe(responder, responder->oldest_owed, 0, 0);
	responder->owes_ack = false;
}

bool rxn_responder_read(struct rxn_responder *responder, const struct rxn_packet *packet, u8 *to)
{
	const struct rxn_result *result;
	struct rxn_sge part;

	if (!packet->len)
		return true;
	result = result_at(responder, responder->oldest_owed);
	part = (struct rxn_sge){ result->source.addr + (u64)result->next * responder->attr->mtu,
				 packet->len, result->source.key };
	if (rxn_memory_read(responder->qp, &part, RXN_ACCESS_REMOTE_READ, to))
		return true;

	/* A copy of a READ that has long been answered may outlive its region. */
	if (result->repeated) {
		owe(responder, responder->oldest_owed, 0, 0);
		if (!responder->owes_ack)
			answer(responder, RXN_NAK_REMOTE_ACCESS, packet->psn);
	} else {
		rxn_responder_forget(responder);
		refuse(responder, RXN_NAK_REMOTE_ACCESS, packet->psn);
	}
	return false;
}

void rxn_responder_sent(struct rxn_responder *responder, const struct rxn_packet *packet)
{
	const struct rxn_result *result = result_at(responder, responder->oldest_owed);

	if (packet->opcode == RXF_OP_ACK)
		responder->owes_ack = false;
	else
		owe(responder, responder->oldest_owed,
		    result->next + rxf_psn_span(packet->len, responder->attr->mtu), result->stop);
}

void rxn_responder_rewind(struct rxn_responder *responder, u32 psn, bool ack)
{
	u32 index;

	responder->owes_ack |= ack;
	for (index = responder->end - responder->kept; index != responder->end; index++) {
		struct rxn_result *result = result_at(responder, index);
		s32 skip = rxf_psn_diff(psn, result->psn);

		skip = max_t(s32, skip, result->start);
		if ((u32)skip >= result->next)
			continue;
		result->repeated |= result->next == result->stop;
		owe(responder, index, skip, result->stop);
	}
}
