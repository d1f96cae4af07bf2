/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RXF_DEVICE_H
#define RXF_DEVICE_H

#include "rxe_flow/flow/flow.h"

int rxf_device_module_init(void);
void rxf_device_module_exit(void);

/*
 * Gives a registered RDMA device its port, or returns an error pointer. @stop is called
 * once, under RTNL, when the netdev goes or on detaching. No packet arrives by then. It
 * must close the driver's flows, and see that nothing more is sent. Both take RTNL.
 */
struct rxf_port *rxf_device_attach(struct ib_device *ibdev, const struct rxf_flow_ops *ops,
				   void (*stop)(struct rxf_port *port));
void rxf_device_detach(struct rxf_port *port);

/* Applies valid @settings whole, or fails and changes nothing. Needs RTNL. */
int rxf_device_configure(struct rxf_port *port, const struct rxf_settings *settings);

#endif /* RXF_DEVICE_H */
