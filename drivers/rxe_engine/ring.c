// SPDX-License-Identifier: GPL-2.0
/* The memory of rings, and how a program maps it. */
#include "ring.h"

#include <linux/vmalloc.h>

/* Entries are moved with interrupts off. */
#define MAX_MOVED_BYTES SZ_4M

struct rxn_context {
	struct ib_ucontext ibcontext;
};

/* It owns the ring's memory, which a mmap() in progress may need after the ring has gone. */
struct mapping {
	struct rdma_user_mmap_entry entry;
	void *memory;
};

static int share(struct rxn_ring *ring, size_t bytes, struct ib_udata *udata)
{
	struct rxn_context *context =
		rdma_udata_to_drv_context(udata, struct rxn_context, ibcontext);
	struct mapping *mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	int err;

	if (!mapping)
		return -ENOMEM;
	mapping->memory = ring->shared;
	err = rdma_user_mmap_entry_insert(&context->ibcontext, &mapping->entry, bytes);
	if (err)
		kfree(mapping);
	else
		ring->mapping = &mapping->entry;
	return err;
}

int rxn_ring_create(struct rxn_ring *ring, u32 entries, u32 size, bool produces,
		    struct ib_udata *udata)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN;
	u64 bytes;
	int err;

	*ring = (struct rxn_ring){
		.mask = roundup_pow_of_two(entries + 1) - 1,
		.shift = order_base_2(size),
		.produces = produces,
	};
	bytes = sizeof(*ring->shared) + ((u64)(ring->mask + 1) << ring->shift);
	if (bytes > INT_MAX)
		return -ENOMEM;
	ring->shared = udata ? __vmalloc(PAGE_ALIGN(bytes), gfp) : kvmalloc(bytes, gfp);
	if (!ring->shared)
		return -ENOMEM;
	ring->shared->index_mask = ring->mask;
	ring->shared->log2_elem_size = ring->shift;

	err = udata ? share(ring, PAGE_ALIGN(bytes), udata) : 0;
	if (err)
		rxn_ring_destroy(ring);
	return err;
}

/* Pages that are still mapped outlive this, and belong to the program alone. */
void rxn_ring_destroy(struct rxn_ring *ring)
{
	if (ring->mapping)
		rdma_user_mmap_entry_remove(ring->mapping);
	else
		kvfree(ring->shared);
	*ring = (struct rxn_ring){};
}

struct mminfo rxn_ring_info(const struct rxn_ring *ring)
{
	if (!ring->mapping)
		return (struct mminfo){};
	return (struct mminfo){
		.offset = rdma_user_mmap_get_offset(ring->mapping),
		.size = ring->mapping->npages << PAGE_SHIFT,
	};
}

int rxn_ring_exchange(struct rxn_ring *ring, struct rxn_ring *other)
{
	u32 first = rxn_ring_consumer(ring);
	u32 i, count = (rxn_ring_producer(ring) - first) & ring->mask;

	if (count > other->mask)
		return -EINVAL;
	if (count > MAX_MOVED_BYTES >> ring->shift)
		return -EBUSY;

	for (i = 0; i < count; i++)
		memcpy(rxn_ring_slot(other, i), rxn_ring_slot(ring, first + i), BIT(ring->shift));
	rxn_ring_produce(other, count);
	swap(*ring, *other);
	return 0;
}

static int map_ring(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(context, vma);
	unsigned long offset;
	void *memory;
	int err = 0;

	if (!entry)
		return -EINVAL;
	memory = container_of(entry, struct mapping, entry)->memory;
	for (offset = 0; !err && offset < entry->npages << PAGE_SHIFT; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset, vmalloc_to_page(memory + offset));
	rdma_user_mmap_entry_put(entry);
	return err;
}

static void free_mapping(struct rdma_user_mmap_entry *entry)
{
	struct mapping *mapping = container_of(entry, struct mapping, entry);

	vfree(mapping->memory);
	kfree(mapping);
}

static int open_context(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

static void close_context(struct ib_ucontext *context)
{
}

const struct ib_device_ops rxn_ring_ops = {
	.alloc_ucontext = open_context,
	.dealloc_ucontext = close_context,
	/* With this, removing a device does not wait for its programs to exit. */
	.disassociate_ucontext = close_context,
	.mmap = map_ring,
	.mmap_free = free_mapping,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, rxn_context, ibcontext),
};
