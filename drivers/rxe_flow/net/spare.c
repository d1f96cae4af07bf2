// SPDX-License-Identifier: GPL-2.0
/*
 * A steady flow frees one retained packet for each copy that it sends, and the
 * one fits the other. Keeping a few saves allocating and clearing a buffer.
 */
#include "spare.h"

#include <linux/local_lock.h>
#include <linux/sizes.h>

/* One ACK can free all of rxe's window: 129 packets, in buffers of over 8 KiB at the most. */
#define MAX_BYTES_PER_CPU (SZ_1M + SZ_128K)
/* Smaller ones would only get in the way of those that matter. */
#define MIN_LEN 512

struct spares {
	local_lock_t lock; /* on PREEMPT_RT, having bottom halves off is not enough */
	struct sk_buff *first;
	u32 bytes;
};

static DEFINE_PER_CPU(struct spares, cpu_spares) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static bool push(struct sk_buff *skb)
{
	struct spares *spares;
	bool has_room;

	local_lock(&cpu_spares.lock);
	spares = this_cpu_ptr(&cpu_spares);
	has_room = spares->bytes < MAX_BYTES_PER_CPU;
	if (has_room) {
		skb->next = spares->first;
		spares->first = skb;
		spares->bytes += skb->truesize;
	}
	local_unlock(&cpu_spares.lock);
	return has_room;
}

static struct sk_buff *pop(void)
{
	struct spares *spares;
	struct sk_buff *skb;

	local_lock(&cpu_spares.lock);
	spares = this_cpu_ptr(&cpu_spares);
	skb = spares->first;
	if (skb) {
		spares->first = skb->next;
		spares->bytes -= skb->truesize;
	}
	local_unlock(&cpu_spares.lock);
	return skb;
}

void rxf_spare_put(struct sk_buff *skb)
{
	if (skb->len < MIN_LEN || skb->cloned || skb_shared(skb) || skb_pfmemalloc(skb) ||
	    !push(skb))
		consume_skb(skb);
}

static struct sk_buff *take(u32 len)
{
	struct sk_buff *skb = pop();

	if (!skb)
		return NULL;
	skb_mark_not_on_list(skb);
	if (skb_end_offset(skb) < NET_SKB_PAD + len) {
		consume_skb(skb);
		return NULL;
	}

	/* It was taken before the stack had seen it, so little else is set. */
	skb->data = skb->head + NET_SKB_PAD;
	skb->len = 0;
	skb_reset_tail_pointer(skb);
	return skb;
}

struct sk_buff *rxf_spare_get(u32 len, bool whole)
{
	struct sk_buff *skb = whole && len >= MIN_LEN ? take(len) : NULL;

	return skb ?: __netdev_alloc_skb(NULL, len, GFP_ATOMIC | __GFP_NOWARN);
}

void rxf_spare_module_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		kfree_skb_list(per_cpu(cpu_spares, cpu).first);
}
