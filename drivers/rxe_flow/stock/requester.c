// SPDX-License-Identifier: GPL-2.0
#include "requester.h"

/* A chunk starts no further than this ahead of the responses. */
#define AHEAD_PSNS (2 * RXF_READ_CHUNK_PSNS)
#define ATOMIC_RESULT_LEN 8

static bool is_before(u32 a, u32 b)
{
	return rxf_psn_diff(a, b) < 0;
}

static u32 end_of(const struct rxf_requester *requester, const struct rxf_request *request)
{
	return rxf_psn_add(request->psn, rxf_psn_span(request->read_bytes, requester->attr.mtu));
}

/* Where the chunk of @request that holds @psn ends. */
static u32 chunk_end(const struct rxf_requester *requester, const struct rxf_request *request,
		     u32 psn)
{
	/* One at a time, the path idles between chunks, so have fewer. */
	u32 size = requester->attr.depth > 1 ? RXF_READ_CHUNK_PSNS : AHEAD_PSNS;
	u32 span = rxf_psn_span(request->read_bytes, requester->attr.mtu);
	u32 left = span - ((psn - request->psn) & RXF_PSN_MASK);

	if (span > RXF_READ_CHUNK_PSNS)
		left = min(left, size - psn % size);
	return rxf_psn_add(psn, left);
}

/* The bytes of a READ from @psn on. */
static u32 bytes_from(const struct rxf_requester *requester, const struct rxf_request *request,
		      u32 psn)
{
	return request->read_bytes - ((psn - request->psn) & RXF_PSN_MASK) * requester->attr.mtu;
}

bool rxf_requester_add(struct rxf_requester *requester, struct rxf_request *request, u64 now_ns)
{
	u32 psn = request->psn;

	if (requester->failed || (requester->head && psn != requester->end_psn))
		return false;

	request->next = NULL;
	if (requester->first)
		requester->tail->next = request;
	else
		requester->first = request;
	requester->tail = request;

	if (!requester->head) {
		requester->head = request;
		requester->unacked_psn = psn;
		requester->send_psn = psn;
		requester->asked_psn = psn;
		requester->resent_psn = psn;
		requester->fresh_psn = psn;
		requester->read_psn = psn;
		requester->quiet_ns = now_ns;
	}
	if (!requester->cursor)
		requester->cursor = request;
	if (!requester->awaited && rxf_wants_result(request->opcode))
		requester->awaited = request;
	requester->end_psn = end_of(requester, request);
	requester->issued_ns = now_ns;
	requester->count++;
	requester->unsent++;
	return true;
}

/*
 * rxe repeats a READ as an empty one or not by the length in the last RETH that it has
 * executed, and fails its QP if that is wrong. So the two kinds are never out together.
 */
static bool could_spoil_retry(const struct rxf_requester *requester,
			      const struct rxf_request *request)
{
	return is_before(requester->unacked_psn, requester->read_psn) &&
	       rxf_roce_has_reth(request->opcode) && request->empty != requester->empty_read;
}

bool rxf_requester_next(const struct rxf_requester *requester, struct rxf_chunk *chunk, u64 now_ns)
{
	struct rxf_request *request = requester->cursor;
	u32 psn = requester->send_psn;
	u32 psns;

	if (!request || now_ns < requester->resume_ns ||
	    (requester->probing && psn != requester->unacked_psn))
		return false;

	*chunk = (struct rxf_chunk){
		.request = request,
		.psn = psn,
		.whole = true,
		.resend = is_before(psn, requester->fresh_psn),
	};
	if (!chunk->resend && could_spoil_retry(requester, request))
		return false;
	if (!rxf_wants_result(request->opcode))
		return true;

	if (requester->results >= max_t(u8, requester->attr.depth, 1) ||
	    rxf_psn_diff(psn, requester->unacked_psn) > AHEAD_PSNS)
		return false;
	psns = (chunk_end(requester, request, psn) - psn) & RXF_PSN_MASK;
	chunk->read_bytes = min(bytes_from(requester, request, psn), psns * requester->attr.mtu);
	chunk->whole = chunk->read_bytes == request->read_bytes;
	return true;
}

static bool is_owed_answer(const struct rxf_requester *requester)
{
	return is_before(requester->unacked_psn, requester->asked_psn);
}

void rxf_requester_sent(struct rxf_requester *requester, const struct rxf_chunk *chunk,
			bool answered, u64 now_ns)
{
	struct rxf_request *request = chunk->request;
	u32 end = rxf_psn_add(chunk->psn, 1);
	bool last = true;

	if (rxf_wants_result(request->opcode)) {
		end = chunk_end(requester, request, chunk->psn);
		last = end == end_of(requester, request);
		requester->results++;
		answered = true;
	}
	if (request->opcode == RXF_OP_READ_REQUEST && !chunk->resend) {
		requester->read_psn = end;
		requester->empty_read = request->empty;
	}
	if (last) {
		requester->cursor = request->next;
		requester->unsent--;
	}

	if (!is_owed_answer(requester))
		requester->quiet_ns = now_ns;
	if (answered)
		requester->asked_psn = end;
	requester->send_psn = end;
	if (chunk->resend)
		requester->resent_psn = end;
	else
		requester->fresh_psn = end;
}

void rxf_requester_rewind(struct rxf_requester *requester, u64 now_ns)
{
	requester->cursor = requester->head;
	requester->unsent = requester->count;
	requester->send_psn = requester->unacked_psn;
	requester->asked_psn = requester->unacked_psn;
	requester->results = 0;
	requester->retrying = requester->count;
	requester->probing = false;
	requester->quiet_ns = max(requester->quiet_ns, now_ns);
}

void rxf_requester_probe(struct rxf_requester *requester, u64 now_ns)
{
	rxf_requester_rewind(requester, now_ns);
	requester->probing = true;
}

/* Everything before @psn has been answered. */
static void advance(struct rxf_requester *requester, u32 psn, u64 now_ns)
{
	struct rxf_request *request;

	requester->unacked_psn = psn;
	while ((request = requester->head) && !is_before(psn, end_of(requester, request))) {
		requester->head = request->next;
		requester->count--;
		if (request != requester->awaited)
			continue;
		do
			request = request->next;
		while (request && !rxf_wants_result(request->opcode));
		requester->awaited = request;
	}

	/* An earlier round's answer has overtaken this round. */
	if (is_before(requester->send_psn, psn))
		rxf_requester_rewind(requester, now_ns);
	if (is_before(requester->asked_psn, psn))
		requester->asked_psn = psn;
	if (is_before(requester->resent_psn, psn))
		requester->resent_psn = psn;
	requester->duplicate_acks = 0;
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

void rxf_requester_stop(struct rxf_requester *requester)
{
	requester->failed = true;
	requester->head = NULL;
	requester->cursor = NULL;
	requester->awaited = NULL;
	requester->count = 0;
	requester->unsent = 0;
	requester->end_psn = requester->unacked_psn;
}

/* The PSN of the next result. No response acknowledges more than what is before it. */
static u32 due_psn(const struct rxf_requester *requester)
{
	const struct rxf_request *awaited = requester->awaited;

	if (!awaited)
		return requester->fresh_psn;
	return is_before(awaited->psn, requester->unacked_psn) ? requester->unacked_psn :
								 (u32)awaited->psn;
}

/* Everything behind one loss shows that loss, so go back for it only once. */
static unsigned int go_back_once(struct rxf_requester *requester, u64 now_ns)
{
	if (requester->retrying)
		return 0;
	rxf_requester_rewind(requester, now_ns);
	return RXF_RESPONSE_LOSS;
}

static bool continues_read(u8 opcode)
{
	return opcode == RXF_OP_READ_FIRST || opcode == RXF_OP_READ_MIDDLE;
}

/* Whether @response is what the awaited request calls for at its PSN. */
static bool fits(const struct rxf_requester *requester, const struct rxf_response *response)
{
	const struct rxf_request *request = requester->awaited;
	u32 psn = response->psn;
	bool ends_chunk = chunk_end(requester, request, psn) == rxf_psn_add(psn, 1);
	u8 opcode = response->opcode;

	if ((response->syndrome & RXF_SYNDROME_TYPE_MASK) != RXF_SYNDROME_ACK)
		return false;
	if (request->opcode == RXF_OP_COMPARE_SWAP || request->opcode == RXF_OP_FETCH_ADD)
		return opcode == RXF_OP_ATOMIC_ACK && response->len == ATOMIC_RESULT_LEN;

	return opcode != RXF_OP_ATOMIC_ACK &&
	       (requester->mid_read || opcode == RXF_OP_READ_FIRST || opcode == RXF_OP_READ_ONLY) &&
	       continues_read(opcode) != ends_chunk &&
	       response->len == min(bytes_from(requester, request, psn), requester->attr.mtu);
}

static unsigned int take_result(struct rxf_requester *requester, struct rxf_response *response,
				u64 now_ns)
{
	bool continues = continues_read(response->opcode);
	u32 psn = response->psn;

	if (!requester->awaited || is_before(psn, due_psn(requester)))
		return 0;
	/* The rest of a READ comes in any case, so asking again any sooner gains little. */
	if (psn != due_psn(requester))
		return continues ? 0 : go_back_once(requester, now_ns);
	if (!fits(requester, response))
		return 0;

	/* A NIC answers a resumed READ as a new one, but rxe has seen no retry. */
	if (requester->mid_read)
		response->opcode = continues ? RXF_OP_READ_MIDDLE : RXF_OP_READ_LAST;
	requester->mid_read = continues;
	if (!continues && is_before(psn, requester->send_psn))
		requester->results--;
	advance(requester, rxf_psn_add(psn, 1), now_ns);
	return RXF_RESPONSE_DELIVER;
}

static u64 rnr_wait_ns(const struct rxf_requester *requester, u8 syndrome)
{
	u32 wait_ns = rxf_rnr_wait_ns(syndrome);
	u32 tick_ns = requester->attr.tick_ns;

	wait_ns = DIV_ROUND_UP(wait_ns, tick_ns) * tick_ns;
	if (requester->attr.rnr_retry == RXF_RETRY_FOR_EVER)
		return wait_ns;
	/* The retries must last as long as rxe's, whose timer can be this late. */
	return (u64)wait_ns + wait_ns / 8 + tick_ns;
}

/* rxe is to see @response, and fail the QP for it. */
static unsigned int take_failure(struct rxf_requester *requester, struct rxf_response *response)
{
	/*
	 * Linux 6.1 completes a READ as a success if a NAK stands in for its next response.
	 * So the caller first gives rxe an empty last response, which takes one PSN.
	 */
	if (requester->mid_read)
		response->psn = rxf_psn_add(requester->unacked_psn, 1);
	rxf_requester_stop(requester);
	return RXF_RESPONSE_DELIVER;
}

static unsigned int take_fatal_nak(struct rxf_requester *requester, struct rxf_response *response)
{
	if (is_before(response->psn, requester->head->psn))
		return 0;
	if (is_before(due_psn(requester), response->psn))
		return RXF_RESPONSE_ABORT;
	/* The peer has refused to repeat a part of a READ that has come. rxe ignores an old PSN. */
	if (is_before(response->psn, requester->unacked_psn))
		response->psn = requester->unacked_psn;
	return take_failure(requester, response);
}

static unsigned int take_rnr_nak(struct rxf_requester *requester, u8 syndrome, u64 now_ns)
{
	requester->rnr_naks++;
	requester->timeouts = 0;
	requester->resume_ns = now_ns + rnr_wait_ns(requester, syndrome);
	rxf_requester_rewind(requester, requester->resume_ns);
	return RXF_RESPONSE_RNR;
}

static bool has_rnr_retry(const struct rxf_requester *requester, bool progress)
{
	return requester->attr.rnr_retry == RXF_RETRY_FOR_EVER ||
	       (progress ? 0 : requester->rnr_naks) < requester->attr.rnr_retry;
}

/* How many unanswered packets before @psn have been sent again. */
static u32 resent_before(const struct rxf_requester *requester, u32 psn)
{
	return min(rxf_psn_diff(psn, requester->unacked_psn),
		   rxf_psn_diff(requester->resent_psn, requester->unacked_psn));
}

/* An ACK, or a NAK that asks for a retry. rxe sees only what it acknowledges. */
static unsigned int take_ack(struct rxf_requester *requester, struct rxf_response *response,
			     u64 now_ns)
{
	u8 syndrome = response->syndrome;
	u8 type = syndrome & RXF_SYNDROME_TYPE_MASK;
	u32 psn = rxf_psn_add(response->psn, type == RXF_SYNDROME_ACK);
	bool skips_result = is_before(due_psn(requester), psn);
	bool was_retrying = requester->retrying;
	unsigned int verdict = 0;
	bool progress;

	if (is_before(psn, requester->unacked_psn))
		return 0;
	if (skips_result)
		psn = due_psn(requester);
	progress = psn != requester->unacked_psn;

	if (type == RXF_SYNDROME_RNR_NAK && !skips_result) {
		if (!progress && now_ns < requester->resume_ns)
			return 0;
		if (!has_rnr_retry(requester, progress))
			return take_failure(requester, response);
	}
	if (progress) {
		u32 resent = resent_before(requester, psn);

		advance(requester, psn, now_ns);
		if (skips_result)
			requester->duplicate_acks = resent;
		response->psn = rxf_psn_add(psn, RXF_PSN_MASK);
		if (type != RXF_SYNDROME_ACK)
			response->syndrome = RXF_SYNDROME_ACK_UNLIMITED;
		verdict = RXF_RESPONSE_DELIVER;
	}

	/* The ACK of each repeated request names the last PSN executed, so a result may follow. */
	if (skips_result && type == RXF_SYNDROME_ACK && requester->duplicate_acks) {
		requester->duplicate_acks--;
		return verdict;
	}
	if (skips_result)
		return verdict | (was_retrying ? 0 : go_back_once(requester, now_ns));
	if (type == RXF_SYNDROME_ACK || !requester->head)
		return verdict;
	if (type == RXF_SYNDROME_RNR_NAK)
		return verdict | take_rnr_nak(requester, syndrome, now_ns);
	return verdict | go_back_once(requester, now_ns);
}

unsigned int rxf_requester_response(struct rxf_requester *requester, struct rxf_response *response,
				    u64 now_ns)
{
	u8 type = response->syndrome & RXF_SYNDROME_TYPE_MASK;
	bool is_ack = response->opcode == RXF_OP_ACK;
	/* A sequence NAK names the PSN that the peer expects, which need not have been sent. */
	bool names_next = is_ack && response->syndrome == RXF_SYNDROME_SEQUENCE;

	if (!requester->head ||
	    !is_before(response->psn, rxf_psn_add(requester->fresh_psn, names_next)))
		return 0;

	/* Even an old round's response shows that this round's may be queued behind it. */
	requester->quiet_ns = max(requester->quiet_ns, now_ns);
	if (!is_ack)
		return take_result(requester, response, now_ns);
	if (type == RXF_SYNDROME_ACK || type == RXF_SYNDROME_RNR_NAK || names_next)
		return take_ack(requester, response, now_ns);
	return type == RXF_SYNDROME_NAK ? take_fatal_nak(requester, response) : 0;
}

u64 rxf_requester_timeout_ns(const struct rxf_requester *requester)
{
	return rxf_ack_timeout_ns(requester->attr.timeout, requester->attr.tick_ns);
}

void rxf_requester_excuse(struct rxf_requester *requester, u64 progress_ns, u64 paused_ns,
			  bool paced, u64 now_ns)
{
	u64 quiet_ns = max(requester->quiet_ns, progress_ns) + paused_ns;

	if (paced && !is_owed_answer(requester))
		quiet_ns = now_ns;
	requester->quiet_ns = max(requester->quiet_ns, min(quiet_ns, now_ns));
}

bool rxf_requester_expire(struct rxf_requester *requester, u64 now_ns)
{
	const struct rxf_requester_attr *attr = &requester->attr;

	requester->quiet_ns = now_ns;
	/* rxe starts its timer again whenever the program posts. */
	if (!attr->timeout || attr->retry_cnt >= RXF_RETRY_FOR_EVER ||
	    now_ns < requester->issued_ns + rxf_requester_timeout_ns(requester))
		return false;
	/* One retry is added: it asks a peer whether it is the one that delays the answer. */
	return ++requester->timeouts > attr->retry_cnt + 1;
}

void rxf_requester_renew(struct rxf_requester *requester)
{
	if (!requester->renewed)
		requester->timeouts = 0;
	requester->renewed = true;
}

/* Any response beyond a READ is a NAK to rxe, however much of the READ it has. */
u32 rxf_requester_failure_psn(const struct rxf_requester *requester)
{
	const struct rxf_request *head = requester->head;

	return head->opcode == RXF_OP_READ_REQUEST ? end_of(requester, head) :
						     requester->unacked_psn;
}
