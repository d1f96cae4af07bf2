// SPDX-License-Identifier: GPL-2.0
/*
 * A batch is normally a chain of buffers, one for each packet. The stack cuts a
 * chain up without copying, and the far end of a virtual link can use the buffers
 * as they are. A NIC that segments UDP itself takes no chains, so it gets pages.
 */
#include "batch.h"

#include <linux/local_lock.h>

#include "port.h"
#include "skb.h"
#include "spare.h"
#include "rxe_flow/proto/wire.h"

#define BATCH_GFP (GFP_ATOMIC | __GFP_NOWARN)

/* A page that the last batch has finished with is used again. Never highmem. */
struct batch_page {
	local_lock_t lock; /* on PREEMPT_RT, having bottom halves off is not enough */
	struct page_frag frag;
};

static DEFINE_PER_CPU(struct batch_page, batch_page) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

void rxf_batch_module_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(batch_page, cpu).frag.page)
			put_page(per_cpu(batch_page, cpu).frag.page);
}

void rxf_batch_begin(struct rxf_batch *batch, struct sk_buff *frame,
		     const struct net_device *dev)
{
	netdev_features_t features = READ_ONCE(dev->features);
	bool paged = (features & NETIF_F_GSO_UDP_L4) &&
		     !(features & NETIF_F_FRAGLIST) &&
		     rxf_skb_payload_len(frame) <= PAGE_SIZE;

	batch->frame = frame;
	batch->link = paged ? NULL : &skb_shinfo(frame)->frag_list;
	batch->packets = 1;
}

static u8 *append_from(struct page_frag *frag, struct sk_buff *frame, u32 len)
{
	int index = skb_shinfo(frame)->nr_frags;

	if (index == MAX_SKB_FRAGS || !skb_page_frag_refill(len, frag, BATCH_GFP))
		return NULL;

	if (skb_can_coalesce(frame, index, frag->page, frag->offset)) {
		skb_coalesce_rx_frag(frame, index - 1, len, len);
	} else {
		get_page(frag->page);
		skb_add_rx_frag(frame, index, frag->page, frag->offset, len, len);
	}
	frag->offset += len;
	return page_address(frag->page) + frag->offset - len;
}

static u8 *append_paged(struct sk_buff *frame, u32 len)
{
	u8 *room;

	local_lock(&batch_page.lock);
	room = append_from(this_cpu_ptr(&batch_page.frag), frame, len);
	local_unlock(&batch_page.lock);
	return room;
}

static u8 *append_chained(struct rxf_batch *batch, u32 len, bool whole)
{
	struct sk_buff *frame = batch->frame;
	u32 headers = rxf_skb_offset(frame);
	struct sk_buff *skb = rxf_spare_get(headers + len, whole);

	if (!skb)
		return NULL;

	/* Lets skb_segment() put the headers in front of a clone. */
	skb_reserve(skb, headers);
	__skb_header_release(skb);
	*batch->link = skb;
	batch->link = &skb->next;
	frame->len += len;
	frame->data_len += len;
	frame->truesize += skb->truesize;
	return __skb_put(skb, len);
}

u8 *rxf_batch_append(struct rxf_batch *batch, u32 len, bool whole)
{
	u8 *room = batch->link ? append_chained(batch, len, whole) :
				 append_paged(batch->frame, len);

	if (room)
		batch->packets++;
	return room;
}

void rxf_batch_end(struct rxf_batch *batch)
{
	struct sk_buff *frame = batch->frame;

	if (batch->packets == 1)
		return;
	skb_shinfo(frame)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(frame)->gso_size = skb_headlen(frame) - rxf_skb_offset(frame);
	skb_shinfo(frame)->gso_segs = batch->packets;
	rxf_skb_set_lengths(frame);
}

/* Puts the headers of @frame in front of the payload in @skb. */
static __always_inline void dress(struct sk_buff *skb, const struct sk_buff *frame)
{
	bool v4 = rxf_skb_is_v4(frame);
	u32 udp_len = skb->len + sizeof(struct udphdr);

	rxf_skb_push_headers(skb, frame->data, v4)->len = htons(udp_len);
	skb->protocol = frame->protocol;
	skb->dev = frame->dev;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
}

/* Whether each packet is a buffer of its own, which nobody else can see. */
static bool is_plain_chain(const struct sk_buff *frame, u32 size)
{
	u32 headers = rxf_skb_offset(frame);
	const struct sk_buff *skb;

	if (skb_cloned(frame) || skb_shinfo(frame)->nr_frags ||
	    skb_headlen(frame) != headers + size)
		return false;

	skb_walk_frags(frame, skb)
		if (skb_cloned(skb) || skb_shared(skb) || skb_is_nonlinear(skb) ||
		    skb->destructor || skb_headroom(skb) < headers ||
		    skb->len > size || (skb->len < size && skb->next))
			return false;
	return true;
}

static struct sk_buff *unchain(struct sk_buff *frame)
{
	struct sk_buff *skb;

	skb_walk_frags(frame, skb)
		dress(skb, frame);

	frame->next = skb_shinfo(frame)->frag_list;
	skb_frag_list_init(frame);
	skb_gso_reset(frame);
	frame->len -= frame->data_len;
	frame->data_len = 0;
	frame->truesize = SKB_TRUESIZE(skb_end_offset(frame));
	frame->ip_summed = CHECKSUM_UNNECESSARY;
	rxf_skb_set_lengths(frame);
	return frame;
}

static struct sk_buff *copy_out(struct rxf_port *port, struct sk_buff *frame,
				u32 size)
{
	u32 headers = rxf_skb_offset(frame);
	struct sk_buff *first = NULL, **link = &first;
	u32 from;

	for (from = headers; from < frame->len; from += size) {
		u32 len = min(size, frame->len - from);
		struct sk_buff *skb = rxf_spare_get(headers + len, true);

		if (!skb) {
			rxf_count(port, alloc_failures);
			continue;
		}
		skb_reserve(skb, headers);
		skb_copy_bits(frame, from, __skb_put(skb, len), len);
		dress(skb, frame);
		*link = skb;
		link = &skb->next;
	}
	consume_skb(frame);
	return first;
}

/*
 * A batch arrives whole over a virtual link, or is merged again by GRO. Either
 * way its checksums have been seen to.
 */
struct sk_buff *rxf_batch_open(struct rxf_port *port, struct sk_buff *frame)
{
	u32 size = skb_shinfo(frame)->gso_size;

	if (!(skb_shinfo(frame)->gso_type & SKB_GSO_UDP_L4) ||
	    size < RXF_WIRE_SHORT_LEN) {
		rxf_count(port, rx_malformed);
		kfree_skb(frame);
		return NULL;
	}
	return is_plain_chain(frame, size) ? unchain(frame) :
					     copy_out(port, frame, size);
}
