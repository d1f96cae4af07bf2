// SPDX-License-Identifier: GPL-2.0
#include "dcb.h"

#include <net/dcbevent.h>
#include <net/dcbnl.h>

#include "private.h"

/*
 * Guards the list and the writing of each port's two maps. RTNL would not do:
 * drivers change the APP table from firmware events without it.
 */
static DEFINE_SPINLOCK(dcb_lock);
static LIST_HEAD(dcb_ports);

#ifdef CONFIG_DCB
bool rxf_pfc_in_hardware(const struct rxf_port *port)
{
	return port->ndev->dcbnl_ops;
}
#else
bool rxf_pfc_in_hardware(const struct rxf_port *port)
{
	return false;
}
#endif

static void overlay_app_table(struct rxf_prio_map *map, struct net_device *ndev)
{
	u8 default_prios = dcb_ieee_getapp_default_prio_mask(ndev);
	struct dcb_ieee_app_dscp_map table;
	unsigned int dscp;

	dcb_ieee_getapp_dscp_prio_mask_map(ndev, &table);
	for (dscp = 0; dscp < RXF_DSCP_COUNT; dscp++) {
		if (!table.map[dscp])
			table.map[dscp] = default_prios;
	}
	rxf_prio_map_overlay(map, table.map);
}

/* The APP table is a list under a global lock, too slow for each packet. */
static void refresh_map(struct rxf_port *port)
{
	struct rxf_prio_map map = port->pfc->own_map;
	unsigned int dscp;

	if (IS_ENABLED(CONFIG_DCB) && rxf_pfc_in_hardware(port))
		overlay_app_table(&map, port->ndev);
	for (dscp = 0; dscp < RXF_DSCP_COUNT; dscp++)
		WRITE_ONCE(port->prio_map.prio[dscp], map.prio[dscp]);
}

void rxf_dcb_set_map(struct rxf_port *port, const u8 prios[RXF_DSCP_COUNT])
{
	spin_lock_bh(&dcb_lock);
	memcpy(port->pfc->own_map.prio, prios, RXF_DSCP_COUNT);
	refresh_map(port);
	spin_unlock_bh(&dcb_lock);
}

void rxf_dcb_start(struct rxf_port *port)
{
	spin_lock_bh(&dcb_lock);
	rxf_prio_map_init(&port->pfc->own_map);
	refresh_map(port);
	list_add(&port->pfc->dcb_node, &dcb_ports);
	spin_unlock_bh(&dcb_lock);
}

void rxf_dcb_stop(struct rxf_port *port)
{
	spin_lock_bh(&dcb_lock);
	list_del(&port->pfc->dcb_node);
	spin_unlock_bh(&dcb_lock);
}

static int app_table_changed(struct notifier_block *block, unsigned long event,
			     void *data)
{
	const struct dcb_app_type *entry = data;
	struct rxf_pfc *pfc;

	if (event != DCB_APP_EVENT)
		return NOTIFY_DONE;

	spin_lock_bh(&dcb_lock);
	list_for_each_entry(pfc, &dcb_ports, dcb_node) {
		if (pfc->port->ndev->ifindex == entry->ifindex)
			refresh_map(pfc->port);
	}
	spin_unlock_bh(&dcb_lock);
	return NOTIFY_OK;
}

static struct notifier_block dcb_notifier = {
	.notifier_call = app_table_changed,
};

int rxf_dcb_module_init(void)
{
	return register_dcbevent_notifier(&dcb_notifier);
}

void rxf_dcb_module_exit(void)
{
	unregister_dcbevent_notifier(&dcb_notifier);
}
