/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue in the layout that rdma-core's rxe provider expects. A program can write all of
 * it at any time. So its size and our own index are kept here, and the other is masked.
 */
#ifndef RXN_RING_H
#define RXN_RING_H

#include <rdma/rdma_user_rxe.h>

#include "device.h"

struct rxn_ring {
	struct rxe_queue_buf *shared;
	struct rdma_user_mmap_entry *mapping; /* NULL for a user in the kernel */
	u32 mask; /* also the most entries that it holds */
	u32 index; /* a CQ's producer, or a work queue's consumer */
	u8 shift;
	bool produces;
};

/* For at least @entries of @size bytes. With @udata, that program can map it. */
int rxn_ring_create(struct rxn_ring *ring, u32 entries, u32 size, bool produces,
		    struct ib_udata *udata);
/* Takes a zeroed ring too. */
void rxn_ring_destroy(struct rxn_ring *ring);

struct mminfo rxn_ring_info(const struct rxn_ring *ring);

/* Moves the entries to @other, and swaps the two. Needs the lock of @ring. */
int rxn_ring_exchange(struct rxn_ring *ring, struct rxn_ring *other);

static inline void *rxn_ring_slot(const struct rxn_ring *ring, u32 index)
{
	return ring->shared->data + ((size_t)(index & ring->mask) << ring->shift);
}

static inline u32 rxn_ring_producer(const struct rxn_ring *ring)
{
	if (ring->produces)
		return ring->index;
	/* Pairs with the producer's release, after it has filled the slot. */
	return smp_load_acquire(&ring->shared->producer_index) & ring->mask;
}

static inline u32 rxn_ring_consumer(const struct rxn_ring *ring)
{
	/* Pairs with the consumer's release, after it has read the slot. */
	return ring->produces ? smp_load_acquire(&ring->shared->consumer_index) & ring->mask :
				ring->index;
}

static inline u32 rxn_ring_count(const struct rxn_ring *ring)
{
	return (rxn_ring_producer(ring) - rxn_ring_consumer(ring)) & ring->mask;
}

static inline void rxn_ring_produce(struct rxn_ring *ring, u32 count)
{
	u32 index = (rxn_ring_producer(ring) + count) & ring->mask;

	if (ring->produces)
		ring->index = index;
	/* The slot is filled before the consumer learns of it. */
	smp_store_release(&ring->shared->producer_index, index);
}

static inline void rxn_ring_consume(struct rxn_ring *ring, u32 count)
{
	u32 index = (rxn_ring_consumer(ring) + count) & ring->mask;

	if (!ring->produces)
		ring->index = index;
	/* The slot has been read before the producer may fill it again. */
	smp_store_release(&ring->shared->consumer_index, index);
}

#endif /* RXN_RING_H */
