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
	u32 packets;
};

/* Makes @frame, which holds one packet, the start of a batch for @dev. */
void rxf_batch_begin(struct rxf_batch *batch, struct sk_buff *frame,
		     const struct net_device *dev);

/* Room for the next packet, or NULL. @whole is as for rxf_spare_get(). */
u8 *rxf_batch_append(struct rxf_batch *batch, u32 len, bool whole);

void rxf_batch_end(struct rxf_batch *batch);

/*
 * Consumes a batch that has arrived. Returns its packets as a list, each with IP
 * and UDP headers, and counts those that it cannot make.
 */
struct sk_buff *rxf_batch_open(struct rxf_port *port, struct sk_buff *frame);

void rxf_batch_module_exit(void);

#endif /* RXF_BATCH_H */
