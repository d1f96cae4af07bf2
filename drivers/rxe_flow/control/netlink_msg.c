// SPDX-License-Identifier: GPL-2.0
/* The parts that replies and events have in common. */
#include "netlink_msg.h"

#include <rdma/ib_verbs.h>

static int put_port_names(struct sk_buff *skb, struct rxf_port *port)
{
	const struct net_device *ndev;
	int err = 0;

	/* An event can race with the port's stop. */
	rcu_read_lock();
	ndev = READ_ONCE(port->ndev);
	if (!ndev || nla_put_u32(skb, RXE_FLOW_A_IFINDEX, ndev->ifindex) ||
	    nla_put_string(skb, RXE_FLOW_A_IFNAME, ndev->name) ||
	    nla_put_string(skb, RXE_FLOW_A_IBDEV, port->ibdev->name))
		err = -EMSGSIZE;
	rcu_read_unlock();
	return err;
}

void *rxf_netlink_start(struct sk_buff *skb, struct rxf_port *port, u32 portid,
			u32 seq, int flags, u8 cmd)
{
	void *header;

	header = genlmsg_put(skb, portid, seq, &rxf_netlink_family, flags, cmd);
	if (header && put_port_names(skb, port)) {
		genlmsg_cancel(skb, header);
		return NULL;
	}
	return header;
}

int rxf_netlink_put_settings(struct sk_buff *skb, struct rxf_port *port)
{
	struct nlattr *nest = nla_nest_start(skb, RXE_FLOW_A_SETTINGS);

	if (!nest || rxf_settings_put(skb, &rxf_port_config(port)->settings))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* A member of struct rxf_flow_report that goes on the wire as it is. */
struct flow_field {
	u16 attr;
	u16 offset;
	u8 size;
	s16 blank; /* it is left out if every byte is this; -1: never */
};

#define FLOW_FIELD(name, member, blank_byte)                          \
	{                                                             \
		.attr = RXE_FLOW_A_FLOW_##name,                       \
		.offset = offsetof(struct rxf_flow_report, member),   \
		.size = sizeof_field(struct rxf_flow_report, member), \
		.blank = blank_byte,                                  \
	}
#define ALWAYS(name, member) FLOW_FIELD(name, member, -1)
#define UNLESS_ZERO(name, member) FLOW_FIELD(name, member, 0)
#define IF_KNOWN(name, member) FLOW_FIELD(name, member, 0xff)

static const struct flow_field flow_fields[] = {
	ALWAYS(ID, id),
	ALWAYS(LOCAL, local),
	ALWAYS(REMOTE, remote),
	UNLESS_ZERO(LQPN, local_qpn),
	UNLESS_ZERO(RQPN, remote_qpn),
	ALWAYS(TYPE, type),
	ALWAYS(MODE, mode),
	UNLESS_ZERO(MODE_REASON, mode_reason),
	ALWAYS(CC, cc),
	UNLESS_ZERO(CC_REASON, cc_reason),
	ALWAYS(LIMIT, limit),
	ALWAYS(DSCP, dscp),
	ALWAYS(PRIO, prio),
	UNLESS_ZERO(RATE, rate_bps),
	UNLESS_ZERO(WINDOW, window_bytes),
	ALWAYS(INFLIGHT, inflight_bytes),
	ALWAYS(QUEUED, queued_packets),
	UNLESS_ZERO(RTT, rtt_ns),
	UNLESS_ZERO(MIN_RTT, min_rtt_ns),
	UNLESS_ZERO(REORDER_WINDOW, reorder_window_ns),
	UNLESS_ZERO(PATH_MTU, path_mtu),
	ALWAYS(PATHS, paths),
	ALWAYS(TX_PACKETS, stats.tx_packets),
	ALWAYS(TX_BYTES, stats.tx_bytes),
	ALWAYS(RX_PACKETS, stats.rx_packets),
	ALWAYS(RX_BYTES, stats.rx_bytes),
	ALWAYS(RESENDS, stats.resends),
	ALWAYS(TRIMS, stats.trims),
	ALWAYS(MARKS, stats.marks),
	ALWAYS(CNPS, stats.cnps),
	ALWAYS(LOST, stats.lost),
	UNLESS_ZERO(QP_MTU, qp_mtu),
	UNLESS_ZERO(STALLED, stalled_ns),
	IF_KNOWN(RX_DSCP, rx_dscp),
	IF_KNOWN(DSCP_AT_PEER, dscp_at_peer),
};

static int put_flow_field(struct sk_buff *skb, const struct flow_field *field,
			  const struct rxf_flow_report *report)
{
	const void *value = (const u8 *)report + field->offset;

	if (field->blank >= 0 && !memchr_inv(value, field->blank, field->size))
		return 0;
	if (field->size == sizeof(u64))
		return nla_put_64bit(skb, field->attr, field->size, value,
				     RXE_FLOW_A_FLOW_PAD);
	return nla_put(skb, field->attr, field->size, value);
}

int rxf_netlink_put_flow(struct sk_buff *skb,
			 const struct rxf_flow_report *report)
{
	struct nlattr *nest = nla_nest_start(skb, RXE_FLOW_A_FLOW);
	size_t i;

	if (!nest)
		return -EMSGSIZE;
	for (i = 0; i < ARRAY_SIZE(flow_fields); i++) {
		if (put_flow_field(skb, &flow_fields[i], report))
			return -EMSGSIZE;
	}
	if (report->cc_phase &&
	    nla_put_string(skb, RXE_FLOW_A_FLOW_CC_PHASE, report->cc_phase))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}
