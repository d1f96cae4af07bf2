/* SPDX-License-Identifier: GPL-2.0 */
/* Copies to and from a list of SGEs, from @offset on. The list is long enough. */
#ifndef RXN_SCATTER_H
#define RXN_SCATTER_H

#include "host.h"

/* Gives the next part of at most @len bytes, and moves past it. */
static inline struct rxn_sge rxn_sge_next(const struct rxn_sge **sge, u32 *offset, u32 len)
{
	struct rxn_sge part;

	for (; *offset >= (*sge)->len; ++*sge)
		*offset -= (*sge)->len;
	part = **sge;
	part.addr += *offset;
	part.len = part.len - *offset < len ? part.len - *offset : len;
	*offset += part.len;
	return part;
}

static inline bool rxn_gather(struct rxn_qp *qp, const struct rxn_sge *sge, u32 offset, u8 *to,
			      u32 len)
{
	struct rxn_sge part;

	for (; len; to += part.len, len -= part.len) {
		part = rxn_sge_next(&sge, &offset, len);
		if (!rxn_memory_read(qp, &part, 0, to))
			return false;
	}
	return true;
}

static inline bool rxn_scatter(struct rxn_qp *qp, const struct rxn_sge *sge, u32 offset,
			       struct rxn_data from, u32 len, u32 access)
{
	struct rxn_sge part;

	for (; len; from.offset += part.len, len -= part.len) {
		part = rxn_sge_next(&sge, &offset, len);
		if (!rxn_memory_write(qp, &part, access | RXN_ACCESS_LOCAL_WRITE, &from))
			return false;
	}
	return true;
}

#endif /* RXN_SCATTER_H */
