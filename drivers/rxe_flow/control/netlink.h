/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family, as the rest of the module sees it. */
#ifndef RXF_NETLINK_H
#define RXF_NETLINK_H

#include "rxe_flow/net/port.h"

int rxf_netlink_init(void);
/* Waits for requests in progress, which take RTNL: do not hold it. */
void rxf_netlink_exit(void);

/* These cost next to nothing when nobody listens. */
extern const struct rxf_port_events rxf_netlink_events;

#endif /* RXF_NETLINK_H */
