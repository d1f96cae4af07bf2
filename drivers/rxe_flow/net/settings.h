/* SPDX-License-Identifier: GPL-2.0 */
/* What an operator can set on a port. */
#ifndef RXF_SETTINGS_H
#define RXF_SETTINGS_H

#include <linux/types.h>

#include "common/prio_map.h"
#include "rxe_flow/cc/cc.h"
#include "uapi/rxe_flow.h"

struct netlink_ext_ack;
struct nlattr;
struct sk_buff;

/* A plain value: copy it, change the copy, and hand that to the port. */
struct rxf_settings {
	bool enable;
	bool trim;
	u8 recovery; /* enum rxe_flow_recovery */
	u8 cc; /* enum rxe_flow_cc */
	u64 speed_bps; /* 0: the link's */
	u16 paths;

	u8 dscp; /* for packets that rxe sends with DSCP 0 */
	u8 np_cnp_dscp; /* CNPs and the module's other control packets */
	u8 trimmable_dscp;
	u8 trimmed_dscp;
	u8 dscp_prio[RXF_DSCP_COUNT];

	u8 prio_pfc; /* mask of priorities */
	u32 pfc_prevention_tout_ms; /* 0: off */
	u32 pfc_storm_tout_ms; /* 0: off */
	u32 pfc_restore_time_ms;
	u32 pfc_xoff_bytes;
	u32 pfc_xon_bytes; /* below pfc_xoff_bytes */

	u32 max_flows;
	u64 max_memory_bytes;

	struct rxf_cc_params cc_params;
};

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
