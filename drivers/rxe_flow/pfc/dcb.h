/* SPDX-License-Identifier: GPL-2.0 */
/* The priority map in effect: the port's own, or a DCB NIC's APP table. */
#ifndef RXF_DCB_H
#define RXF_DCB_H

#include "common/prio_map.h"

struct rxf_port;

int rxf_dcb_module_init(void);
void rxf_dcb_module_exit(void);

void rxf_dcb_start(struct rxf_port *port);
void rxf_dcb_stop(struct rxf_port *port);
void rxf_dcb_set_map(struct rxf_port *port, const u8 prios[RXF_DSCP_COUNT]);

#endif /* RXF_DCB_H */
