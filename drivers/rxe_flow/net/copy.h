/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of payload, which are most of what a large transfer costs. */
#ifndef RXF_COPY_H
#define RXF_COPY_H

#include <linux/skbuff.h>

/* Below this, starting a string instruction costs what it saves. */
#define RXF_LONG_COPY 512

/* On an x86 without FSRM, memcpy() is a loop of 8-byte moves, which takes 1.6 times as long. */
static __always_inline void rxf_copy(void *to, const void *from, size_t len)
{
#if defined(CONFIG_X86_64) && !defined(CONFIG_KASAN) && !defined(CONFIG_KMSAN)
	if (len >= RXF_LONG_COPY && !cpu_feature_enabled(X86_FEATURE_FSRM)) {
		size_t words = len / sizeof(u64);

		asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
		len %= sizeof(u64);
		if (!len)
			return;
	}
#endif
	memcpy(to, from, len);
}

/*
 * Where byte @offset of @skb is, which must exist. Cuts @len to those that are contiguous.
 * Only for a buffer of our own making: it has no chain, and no page in high memory.
 */
static inline u8 *rxf_skb_at(const struct sk_buff *skb, u32 offset, u32 *len)
{
	const skb_frag_t *frag = skb_shinfo(skb)->frags;

	if (offset < skb_headlen(skb)) {
		*len = min(*len, skb_headlen(skb) - offset);
		return skb->data + offset;
	}
	for (offset -= skb_headlen(skb); offset >= skb_frag_size(frag); frag++)
		offset -= skb_frag_size(frag);
	*len = min(*len, skb_frag_size(frag) - offset);
	return skb_frag_address(frag) + offset;
}

#endif /* RXF_COPY_H */
