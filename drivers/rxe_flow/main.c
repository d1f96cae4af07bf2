// SPDX-License-Identifier: GPL-2.0
/* rxe_flow: congestion control, PFC and selective repeat beneath Soft-RoCE. */
#include <linux/module.h>

#include "rxe_flow/control/device.h"
#include "rxe_flow/control/hooks.h"
#include "rxe_flow/control/netlink.h"
#include "rxe_flow/flow/flows.h"
#include "rxe_flow/net/batch.h"
#include "rxe_flow/net/crc.h"
#include "rxe_flow/net/spare.h"
#include "rxe_flow/pfc/pfc.h"
#include "rxe_flow/stock/stock.h"

static int __init rxf_init(void)
{
	int err;

	err = rxf_crc_module_init();
	if (err)
		return err;
	err = rxf_flows_module_init();
	if (err)
		goto exit_crc;
	err = rxf_pfc_module_init();
	if (err)
		goto exit_flows;
	err = rxf_netlink_init();
	if (err)
		goto exit_pfc;
	err = rxf_stock_module_init();
	if (err)
		goto exit_netlink;
	err = rxf_hooks_register();
	if (err)
		goto exit_stock;
	err = rxf_device_module_init();
	if (err)
		goto exit_hooks;
	return 0;

exit_hooks:
	rxf_hooks_unregister();
exit_stock:
	rxf_stock_module_exit();
exit_netlink:
	rxf_netlink_exit();
exit_pfc:
	rxf_pfc_module_exit();
exit_flows:
	rxf_flows_module_exit();
exit_crc:
	rxf_crc_module_exit();
	return err;
}

static void __exit rxf_exit(void)
{
	rxf_device_module_exit();
	rxf_hooks_unregister();
	rxf_stock_module_exit();
	rxf_netlink_exit();
	rxf_pfc_module_exit();
	rxf_flows_module_exit();
	rxf_crc_module_exit();
	rxf_batch_module_exit();
	rxf_spare_module_exit();
}

module_init(rxf_init);
module_exit(rxf_exit);

MODULE_DESCRIPTION("Congestion control, PFC and selective repeat for Soft-RoCE");
MODULE_LICENSE("GPL");
