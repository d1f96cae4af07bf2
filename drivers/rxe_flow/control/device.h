/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RXF_DEVICE_H
#define RXF_DEVICE_H

#include "rxe_flow/net/port.h"

int rxf_device_module_init(void);
void rxf_device_module_exit(void);

/* Applies valid @settings whole, or fails and changes nothing. Needs RTNL. */
int rxf_device_configure(struct rxf_port *port, const struct rxf_settings *settings);

#endif /* RXF_DEVICE_H */
