// SPDX-License-Identifier: GPL-2.0
#include "read.h"

#include "psn.h"

/* As many as a u8 indexes: twice what rxe's PSN window can have outstanding. */
#define RING_SIZE 256
/* A piece starts no further than this ahead of the responses. */
#define AHEAD_PSNS (2 * RXF_READ_PIECE_PSNS)

static u32 *start_at(const struct rxf_reads *reads, u32 index)
{
	return &reads->starts[(reads->head + index) % RING_SIZE];
}

static u32 awaited_psn(const struct rxf_reads *reads)
{
	return rxf_psn_add(*start_at(reads, 0), reads->heard);
}

static void drop_oldest(struct rxf_reads *reads)
{
	reads->head++;
	reads->count--;
	reads->heard = 0;
}

/* A retry replaces what was asked from its PSN on. */
static void drop_from(struct rxf_reads *reads, u32 psn)
{
	while (reads->count &&
	       rxf_psn_diff(*start_at(reads, reads->count - 1U), psn) >= 0)
		reads->count--;
}

static int await(struct rxf_reads *reads, u32 psn)
{
	if (!reads->starts)
		reads->starts = kcalloc(RING_SIZE, sizeof(*reads->starts),
					GFP_ATOMIC | __GFP_NOWARN);
	if (!reads->starts)
		return -ENOMEM;

	if (reads->count == RING_SIZE)
		drop_oldest(reads);
	if (!reads->count)
		reads->heard = 0;
	*start_at(reads, reads->count++) = psn;
	return 0;
}

/* rxe has every response before @psn. */
static void settle(struct rxf_reads *reads, u32 psn)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(reads->splits); i++)
		if (rxf_psn_diff(psn, reads->splits[i].cut_psn) >= 0)
			reads->splits[i].open = false;
}

static void advance(struct rxf_reads *reads, u32 psns)
{
	reads->fresh_psn = rxf_psn_add(reads->fresh_psn, psns);
	if (reads->seen <= RXF_RXE_PSN_WINDOW)
		reads->seen += psns;
}

/* Moves fresh_psn past the @psns from @psn on. */
static void cover(struct rxf_reads *reads, u32 psn, u32 psns)
{
	s32 beyond = rxf_psn_diff(psn, reads->fresh_psn) + (s32)psns;

	if (beyond > 0)
		advance(reads, beyond);
}

static bool may_begin(const struct rxf_reads *reads, u32 psn, u32 span,
		      const struct rxf_read_terms *terms)
{
	return span > RXF_READ_PIECE_PSNS && psn == reads->fresh_psn &&
	       !terms->leaving &&
	       (!terms->inherited || reads->seen > RXF_RXE_PSN_WINDOW);
}

/* The record of the READ that takes @span PSNs from @psn on, if it is split. */
static struct rxf_read_split *split_of(struct rxf_reads *reads, u32 psn,
				       u32 span,
				       const struct rxf_read_terms *terms)
{
	struct rxf_read_split found = reads->splits[1];
	u32 end_psn = rxf_psn_add(psn, span);

	if (reads->splits[0].used && reads->splits[0].end_psn == end_psn)
		return &reads->splits[0];

	if (!found.used || found.end_psn != end_psn) {
		if (!may_begin(reads, psn, span, terms))
			return NULL;
		found = (struct rxf_read_split){ end_psn, psn, true, false };
	}
	reads->splits[1] = reads->splits[0];
	reads->splits[0] = found;
	return &reads->splits[0];
}

/* The PSNs up to the next cut, 0 if there is none, or -EAGAIN. */
static int next_piece(struct rxf_read_split *split, u32 psn, u32 span,
		      const struct rxf_read_terms *terms)
{
	/* One at a time, the path idles between pieces, so have fewer. */
	u32 size = terms->depth > 1 ? RXF_READ_PIECE_PSNS : AHEAD_PSNS;
	u32 psns = size - psn % size;

	if (psns >= span)
		return 0;
	if (!terms->leaving || rxf_psn_diff(psn, split->cut_psn) < 0)
		return (int)psns;
	if (split->open)
		return -EAGAIN;
	split->used = false;
	return 0;
}

static bool has_room(const struct rxf_reads *reads, u32 psn, u32 depth)
{
	return !reads->count ||
	       (reads->count < depth &&
		rxf_psn_diff(psn, awaited_psn(reads)) <= AHEAD_PSNS);
}

static int admit_awaited(struct rxf_reads *reads, const struct rxf_roce *request,
			 const struct rxf_read_terms *terms)
{
	u32 span = rxf_psn_span(request->read_bytes, terms->mtu);
	u32 psn = request->psn;
	struct rxf_read_split *split = split_of(reads, psn, span, terms);
	int psns = split ? next_piece(split, psn, span, terms) : 0;
	int err;

	if (psns < 0)
		return psns;
	/* Without pieces, rxe's own count is right. */
	if ((psns || rxf_reads_open(reads)) && !has_room(reads, psn, terms->depth))
		return -EAGAIN;
	err = await(reads, psn);
	if (err || !psns)
		return err;

	if (rxf_psn_diff(psn + psns, split->cut_psn) > 0)
		split->cut_psn = rxf_psn_add(psn, psns);
	split->open = true;
	return psns;
}

int rxf_reads_admit(struct rxf_reads *reads, const struct rxf_roce *request,
		    const struct rxf_read_terms *terms)
{
	int psns = 0;

	if (!reads->started)
		reads->fresh_psn = request->psn;
	reads->started = true;
	drop_from(reads, request->psn);
	cover(reads, request->psn, 0);

	if (terms->mtu && rxf_roce_wants_result(request))
		psns = admit_awaited(reads, request, terms);
	if (psns >= 0 && request->read_bytes > RXF_READ_SMALL_BYTES)
		cover(reads, request->psn,
		      rxf_psn_span(request->read_bytes, terms->mtu ?: RXF_MIN_MTU));
	return psns;
}

void rxf_reads_hear(struct rxf_reads *reads, const struct rxf_roce *response)
{
	if (response->kind != RXF_ROCE_RESULT || !reads->count ||
	    response->psn != awaited_psn(reads))
		return;

	reads->heard++;
	if (rxf_roce_continues(response))
		return;
	drop_oldest(reads);
	settle(reads, response->psn + 1);
}

bool rxf_reads_displaced(const struct rxf_reads *reads, const struct rxf_roce *response)
{
	return response->kind == RXF_ROCE_ACK && reads->count &&
	       response->psn == awaited_psn(reads);
}

bool rxf_reads_overtaken(const struct rxf_reads *reads, const struct rxf_roce *response,
			 u32 *due_psn)
{
	if (!reads->count)
		return false;

	*due_psn = awaited_psn(reads);
	if (response->kind != RXF_ROCE_RESULT)
		return rxf_psn_diff(response->psn, *due_psn) > 0;
	return reads->count > 1 && rxf_psn_diff(response->psn, *start_at(reads, 1)) >= 0;
}

void rxf_reads_rewind(struct rxf_reads *reads, u32 psn)
{
	while (reads->count && rxf_psn_diff(*start_at(reads, 0), psn) < 0)
		drop_oldest(reads);
	settle(reads, psn);
}

void rxf_reads_shrink(struct rxf_reads *reads)
{
	if (reads->count)
		return;
	kfree(reads->starts);
	reads->starts = NULL;
}

void rxf_reads_forget(struct rxf_reads *reads)
{
	kfree(reads->starts);
	memset(reads, 0, sizeof(*reads));
}

void rxf_read_narrow(u8 *bth, u32 mtu, u32 skip_psns, u32 bytes)
{
	u8 *reth = bth + RXF_BTH_LEN;
	u32 psn = get_unaligned_be24(bth + RXF_BTH_PSN);

	put_unaligned_be24(rxf_psn_add(psn, skip_psns), bth + RXF_BTH_PSN);
	put_unaligned_be64(get_unaligned_be64(reth) + (u64)skip_psns * mtu, reth);
	put_unaligned_be32(bytes, reth + RXF_RETH_LENGTH);
}
