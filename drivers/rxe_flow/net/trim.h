/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RXF_TRIM_H
#define RXF_TRIM_H

#include <linux/types.h>

struct rxf_port;

/* Starts or stops looking for trims that IP would drop. Needs RTNL. */
int rxf_trim_listen(struct rxf_port *port, bool on);

#endif /* RXF_TRIM_H */
