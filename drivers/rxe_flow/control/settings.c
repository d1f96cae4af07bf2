// SPDX-License-Identifier: GPL-2.0
/*
 * Settings' way in and out of netlink. Each one's own range is in the policy,
 * which is generated. Rules that join several are here.
 */
#include <net/netlink.h>

#include "rxe_flow/net/settings.h"

#define ALL_PRIOS (BIT(RXF_PRIO_COUNT) - 1)

/* Where an attribute's value is kept. Numbers have one size in both places. */
struct member {
	u16 offset;
	u16 size;
};

#define SETTING(name, field)                                      \
	[RXE_FLOW_A_SETTINGS_##name] = {                          \
		.offset = offsetof(struct rxf_settings, field),   \
		.size = sizeof_field(struct rxf_settings, field), \
	}

static const struct member members[RXE_FLOW_A_SETTINGS_MAX + 1] = {
#include "rxe_flow/control/members_gen.h"
};

void rxf_settings_init(struct rxf_settings *settings)
{
	struct rxf_prio_map map;

	*settings = (struct rxf_settings)RXF_SETTINGS_DEFAULTS;
	rxf_prio_map_init(&map);
	memcpy(settings->dscp_prio, map.prio, sizeof(settings->dscp_prio));
	rxf_cc_params_init(&settings->cc_params);
}

static int parse_dscp_prio(struct rxf_settings *settings,
			   const struct nlattr *attr,
			   struct netlink_ext_ack *extack)
{
	const u8 *prios = nla_data(attr);
	int dscp;

	for (dscp = 0; dscp < RXF_DSCP_COUNT; dscp++) {
		if (prios[dscp] == RXE_FLOW_PRIO_KEEP)
			continue;
		if (prios[dscp] >= RXF_PRIO_COUNT) {
			NL_SET_ERR_MSG_ATTR(extack, attr,
					    "priorities are from 0 to 7");
			return -ERANGE;
		}
		settings->dscp_prio[dscp] = prios[dscp];
	}
	return 0;
}

static int parse_one(struct rxf_settings *settings, const struct nlattr *attr,
		     struct netlink_ext_ack *extack)
{
	const struct member *member = &members[nla_type(attr)];
	struct nla_bitfield32 bits;

	switch (nla_type(attr)) {
	case RXE_FLOW_A_SETTINGS_DSCP_PRIO:
		return parse_dscp_prio(settings, attr, extack);
	case RXE_FLOW_A_SETTINGS_PRIO_PFC:
		bits = nla_get_bitfield32(attr);
		settings->prio_pfc &= ~bits.selector;
		settings->prio_pfc |= bits.value;
		return 0;
	default:
		nla_memcpy((u8 *)settings + member->offset, attr, member->size);
		return 0;
	}
}

static int check_whole(const struct rxf_settings *settings,
		       struct netlink_ext_ack *extack)
{
	if (settings->speed_bps && settings->speed_bps < RXF_MIN_SPEED_BPS)
		NL_SET_ERR_MSG(extack, "speed must be auto or from 100kbit");
	else if (settings->pfc_xon_bytes >= settings->pfc_xoff_bytes)
		NL_SET_ERR_MSG(extack, "pfc-xon must be below pfc-xoff");
	else if (settings->trimmable_dscp == settings->trimmed_dscp ||
		 settings->np_cnp_dscp == settings->trimmable_dscp ||
		 settings->np_cnp_dscp == settings->trimmed_dscp)
		NL_SET_ERR_MSG(extack,
			       "np-cnp-dscp, trimmable-dscp and trimmed-dscp must all differ");
	else
		return 0;
	return -EINVAL;
}

int rxf_settings_parse(struct rxf_settings *settings, const struct nlattr *nest,
		       struct netlink_ext_ack *extack)
{
	const struct nlattr *attr;
	int left, err;

	nla_for_each_nested(attr, nest, left) {
		err = parse_one(settings, attr, extack);
		if (err)
			return err;
	}
	return check_whole(settings, extack);
}

/* Member by member, since a structure's padding need not survive a copy. */
bool rxf_settings_equal(const struct rxf_settings *a,
			const struct rxf_settings *b)
{
	size_t type, offset;

	for (type = 0; type < ARRAY_SIZE(members); type++) {
		offset = members[type].offset;
		if (memcmp((const u8 *)a + offset, (const u8 *)b + offset,
			   members[type].size))
			return false;
	}
	return true;
}

static int put_one(struct sk_buff *skb, const struct rxf_settings *settings,
		   int type)
{
	const struct member *member = &members[type];
	const void *value = (const u8 *)settings + member->offset;

	if (type == RXE_FLOW_A_SETTINGS_PRIO_PFC)
		return nla_put_bitfield32(skb, type, settings->prio_pfc,
					  ALL_PRIOS);
	if (member->size == sizeof(u64))
		return nla_put_64bit(skb, type, member->size, value,
				     RXE_FLOW_A_SETTINGS_PAD);
	return nla_put(skb, type, member->size, value);
}

int rxf_settings_put(struct sk_buff *skb, const struct rxf_settings *settings)
{
	int type;

	for (type = 0; type <= RXE_FLOW_A_SETTINGS_MAX; type++) {
		if (members[type].size && put_one(skb, settings, type))
			return -EMSGSIZE;
	}
	return 0;
}
