/* SPDX-License-Identifier: GPL-2.0 */
/* The flows of a port, taken together. */
#ifndef RXF_FLOWS_H
#define RXF_FLOWS_H

#include "flow.h"

int rxf_flows_module_init(void);
void rxf_flows_module_exit(void);

int rxf_flows_create(struct rxf_port *port, const struct rxf_flow_ops *ops);
/* Call once no packet can reach @port and the driver has closed its flows. Sleeps. */
void rxf_flows_stop(struct rxf_port *port);
void rxf_flows_destroy(struct rxf_port *port);

/* Drops the UD packets held for the netdev @ifindex, or for any if it is 0. Sleeps. */
void rxf_flows_link_down(struct rxf_port *port, int ifindex);

u32 rxf_flows_count(const struct rxf_port *port);

/* The port has a new configuration. Needs RTNL. */
void rxf_flows_reconfigure(struct rxf_port *port);

/*
 * Takes a packet for RoCEv2's port, with no bytes checked but its IP header. Returns
 * whether it is to go on to UDP; if not, it has been consumed. Needs RCU.
 */
bool rxf_flows_receive(struct rxf_port *port, struct sk_buff *skb);

#endif /* RXF_FLOWS_H */
