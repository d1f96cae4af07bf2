/* SPDX-License-Identifier: GPL-2.0 */
/* Buffers for frames. These need bottom halves off. */
#ifndef RXF_SPARE_H
#define RXF_SPARE_H

#include <linux/skbuff.h>

/* Drops a reference to a retained packet, which has never been sent itself. */
void rxf_spare_put(struct sk_buff *skb);

/*
 * An empty buffer with the usual headroom and room for @len bytes, or NULL. Its
 * cb is not cleared. Only a @whole packet, or its first fragment, gets a spare.
 */
struct sk_buff *rxf_spare_get(u32 len, bool whole);

void rxf_spare_module_exit(void);

#endif /* RXF_SPARE_H */
