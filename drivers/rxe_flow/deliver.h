/* SPDX-License-Identifier: GPL-2.0 */
/* Puts extended packets back in order and in their old form. Needs the flow's lock. */
#ifndef RXF_DELIVER_H
#define RXF_DELIVER_H

#include "flow.h"

/* Consumes the data packet @skb, whose header of @header_len is @wire. */
void rxf_deliver_data(struct rxf_visit *visit, struct sk_buff *skb,
		      const struct rxf_wire *wire, u32 header_len);

/* Queues a standard packet for rxe, behind the others. If false, it is still the caller's. */
bool rxf_deliver_standard(struct rxf_visit *visit, struct sk_buff *skb);

/* Gives up on a gap that has stood too long. Returns when to look again. */
u64 rxf_deliver_expire(struct rxf_visit *visit);

void rxf_deliver_destroy(struct rxf_flow *flow);

#endif /* RXF_DELIVER_H */
