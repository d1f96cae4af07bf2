/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RXN_AH_H
#define RXN_AH_H

#include "qp.h"

/* An address handle. A work request names it by its number. */
struct rxn_ah {
	struct ib_ah ibah;
	struct rxn_path path;
	u32 number;
};

static inline struct rxn_ah *rxn_ah_of(struct ib_ah *ibah)
{
	return container_of(ibah, struct rxn_ah, ibah);
}

#endif /* RXN_AH_H */
