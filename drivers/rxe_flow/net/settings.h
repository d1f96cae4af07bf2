/* SPDX-License-Identifier: GPL-2.0 */
/* What an operator can set on a port. */
#ifndef RXF_SETTINGS_H
#define RXF_SETTINGS_H

#include <linux/types.h>

#include "rxe_flow/cc/cc.h"
#include "rxe_flow/net/settings_gen.h"
#include "uapi/rxe_flow.h"

struct netlink_ext_ack;
struct nlattr;
struct sk_buff;

/* Fills in the defaults. */
void rxf_settings_init(struct rxf_settings *settings);

/*
 * Changes what @nest names, which must have passed the netlink policy. After an
 * error, which has a text in @extack, @settings must be thrown away.
 */
int rxf_settings_parse(struct rxf_settings *settings, const struct nlattr *nest,
		       struct netlink_ext_ack *extack);

bool rxf_settings_equal(const struct rxf_settings *a,
			const struct rxf_settings *b);

/* Appends an attribute for each setting. Returns 0 or -EMSGSIZE. */
int rxf_settings_put(struct sk_buff *skb, const struct rxf_settings *settings);

#endif /* RXF_SETTINGS_H */
