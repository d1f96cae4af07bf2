/* SPDX-License-Identifier: GPL-2.0 */
/* Path MTU discovery from ICMP errors. */
#ifndef RXF_PMTU_H
#define RXF_PMTU_H

#include <linux/netfilter.h>

/* Learns from @skb, on LOCAL_IN, if it says that a packet of ours was too big. */
void rxf_pmtu_listen(struct sk_buff *skb, const struct nf_hook_state *state);

#endif /* RXF_PMTU_H */
