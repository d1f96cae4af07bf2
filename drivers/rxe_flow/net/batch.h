/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A batch is a UDP GSO buffer: equal packets, but for a shorter last one, behind
 * one IP and UDP header. All of this needs bottom halves off.
 */
#ifndef RXF_BATCH_H
#define RXF_BATCH_H

#include <linux/skbuff.h>

#define RXF_BATCH_MAX_PACKETS 64

struct rxf_port;

struct rxf_batch {
	struct sk_buff *frame;
	struct sk_buff **link; /* for the next packet; NULL: it goes into pages */
	u8 *room;
	u32 reserved; /* bytes at @room */
	u32 planned; /* bytes to come that have no room yet */
	u32 packets;
	u32 headroom;
};

/*
 * Makes @frame, which holds one packet, the start of a batch for @dev. Exactly @planned
 * bytes must be appended, unless that fails.
 */
void rxf_batch_begin(struct rxf_batch *batch, struct sk_buff *frame, const struct net_device *dev,
		     bool has_spares, u32 planned);

bool rxf_batch_reserve(struct rxf_batch *batch, u32 len, bool whole);

/* Room for the next packet, or NULL. @whole is as for rxf_spare_get(). */
static inline u8 *rxf_batch_append(struct rxf_batch *batch, u32 len, bool whole)
{
	if (!batch->reserved && !rxf_batch_reserve(batch, len, whole))
		return NULL;
	batch->packets++;
	batch->reserved -= len;
	batch->room += len;
	return batch->room - len;
}

void rxf_batch_end(struct rxf_batch *batch);

/*
 * Consumes a batch that has arrived. Returns its packets from byte @skip on as a
 * list, each with IP and UDP headers, and counts those that it cannot make.
 */
struct sk_buff *rxf_batch_open(struct rxf_port *port, struct sk_buff *frame, u32 skip);

/* Makes @skb longer by @len bytes of pages, for the caller to fill. */
bool rxf_skb_add_pages(struct sk_buff *skb, u32 len);

void rxf_batch_module_exit(void);

#endif /* RXF_BATCH_H */
