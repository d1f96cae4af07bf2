/* SPDX-License-Identifier: GPL-2.0 */
/* DCQCN's notification point: when a flow's marks call for a CNP. */
#ifndef RXF_NOTIFY_H
#define RXF_NOTIFY_H

#include "rxe_flow/cc/cc.h"

/* All zeroes is idle. */
struct rxf_notify {
	u64 quiet_until_ns; /* the next CNP leaves no earlier */
	bool marked; /* set on a CE mark: a CNP is owed */
	bool foreign; /* the sender does not show the module, and may be a NIC */
};

/* The time that DCQCN's timers, at both ends, scale from when set to auto. */
u64 rxf_dcqcn_period_ns(const struct rxf_cc_env *env);

/* Returns whether to send a CNP now, and takes it as sent. */
bool rxf_notify_due(struct rxf_notify *notify, const struct rxf_cc_env *env);

#endif /* RXF_NOTIFY_H */
