// SPDX-License-Identifier: GPL-2.0
/* The engine: a Soft-RoCE verbs driver on rxe_flow, in place of the distribution's rdma_rxe. */
#include <linux/if_vlan.h>
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "device.h"

static int new_link(const char *name, struct net_device *ndev)
{
	struct ib_device *other;

	/* A device serves the VLANs on its netdev. */
	if (is_vlan_dev(ndev))
		return -EPERM;
	other = ib_device_get_by_netdev(ndev, RDMA_DRIVER_RXE);
	if (!other)
		return rxn_device_add(name, ndev);
	ib_device_put(other);
	return -EEXIST;
}

static struct rdma_link_ops link_ops = { .type = "rxe", .newlink = new_link };

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct ib_device *ibdev = ib_device_get_by_netdev(ndev, RDMA_DRIVER_RXE);

	if (!ibdev)
		return NOTIFY_DONE;
	if (event == NETDEV_UNREGISTER)
		ib_unregister_device_queued(ibdev);
	else
		rxn_device_link_changed(rxn_device_of(ibdev));
	ib_device_put(ibdev);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = { .notifier_call = netdev_event };

static int __init rxn_init(void)
{
	int err = register_netdevice_notifier(&netdev_notifier);

	if (!err)
		rdma_link_register(&link_ops);
	return err;
}

static void __exit rxn_exit(void)
{
	rdma_link_unregister(&link_ops);
	ib_unregister_driver(RDMA_DRIVER_RXE);
	unregister_netdevice_notifier(&netdev_notifier);
}

module_init(rxn_init);
module_exit(rxn_exit);

MODULE_DESCRIPTION("rxeflow's Soft-RoCE verbs driver");
MODULE_LICENSE("GPL");
MODULE_ALIAS_RDMA_LINK("rxe");
