// SPDX-License-Identifier: GPL-2.0
#include "crc.h"

#include <crypto/hash.h>

#include "rxe_flow/proto/icrc.h"

/* Anything shorter costs less than the call into the crypto API. */
#define MIN_ACCELERATED_LEN 128

static struct crypto_shash *crc32_hash __ro_after_init;

int __init rxf_crc_module_init(void)
{
	if (RXF_CRC32_IS_ACCELERATED)
		return 0;
	crc32_hash = crypto_alloc_shash("crc32", 0, 0);
	return PTR_ERR_OR_ZERO(crc32_hash);
}

void rxf_crc_module_exit(void)
{
	if (!RXF_CRC32_IS_ACCELERATED)
		crypto_free_shash(crc32_hash);
}

/* The state of this hash is the CRC's register. */
static noinline u32 hash_update(u32 crc, const u8 *data, u32 len)
{
	SHASH_DESC_ON_STACK(desc, crc32_hash);
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = crc32_hash;
	*state = crc;
	return crypto_shash_update(desc, data, len) ? crc32_le(crc, data, len) : *state;
}

static u32 icrc_of(const struct sk_buff *skb)
{
	u32 head_len, crc = rxf_icrc_start(skb->data, &head_len);
	u32 len = skb->len - RXF_ICRC_LEN - head_len;

	if (RXF_CRC32_IS_ACCELERATED || len < MIN_ACCELERATED_LEN)
		return ~crc32_le(crc, skb->data + head_len, len);
	return ~hash_update(crc, skb->data + head_len, len);
}

bool rxf_skb_icrc_valid(const struct sk_buff *skb)
{
	return icrc_of(skb) == get_unaligned_le32(skb_tail_pointer(skb) - RXF_ICRC_LEN);
}

void rxf_skb_icrc_seal(struct sk_buff *skb)
{
	put_unaligned_le32(icrc_of(skb), skb_tail_pointer(skb) - RXF_ICRC_LEN);
}
EXPORT_SYMBOL_GPL(rxf_skb_icrc_seal);
