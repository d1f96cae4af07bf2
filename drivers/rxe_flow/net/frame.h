/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the buffers that go on the wire. Failures are counted here. */
#ifndef RXF_FRAME_H
#define RXF_FRAME_H

#include "peer.h"

/* The IP and UDP fields that the sender of a frame chooses. */
struct rxf_envelope {
	u16 source_port;
	u16 ip_id;
	u8 tos;
	u8 ttl;
};

/*
 * A frame with IP and UDP headers, @len bytes of payload for the caller to fill,
 * and no UDP checksum yet. @whole is as for rxf_spare_get(). Needs bottom halves
 * off.
 */
struct sk_buff *rxf_frame_alloc(struct rxf_port *port, const struct rxf_addrs *addrs,
				const struct rxf_envelope *envelope, u32 len, bool whole);

/* Has the UDP checksum filled in on the way out. */
void rxf_frame_checksum(struct sk_buff *skb);

/* Prepares a driver's own buffer to be sent as it is, but for @tos. */
void rxf_frame_release(struct sk_buff *skb, u8 tos, bool capable);

#endif /* RXF_FRAME_H */
