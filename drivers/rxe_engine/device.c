// SPDX-License-Identifier: GPL-2.0
/* A device's life, and what it says of itself. */
#include <net/addrconf.h>
#include <rdma/ib_mad.h>

#include "qp.h"
#include "rxe_flow/control/device.h"

#define ABI_VERSION 2
#define NO_VENDOR 0xffffff
#define GID_COUNT 1024
/* 4.096 us times two to this: rdma_cm adds it to the ACK timeout, as it does for stock rxe. */
#define ACK_DELAY 15
/* The longest headers, as stock rxe counts them. Both ends must derive the same MTU. */
#define HEADER_ALLOWANCE 80

struct rxn_pd {
	struct ib_pd ibpd;
};

/* Stock rxe's names. */
static const struct rdma_stat_desc counter_names[RXN_COUNTERS] = {
	[RXN_SENT_PACKETS] = { "sent_pkts" },
	[RXN_RECEIVED_PACKETS] = { "rcvd_pkts" },
	[RXN_DUPLICATE_REQUESTS] = { "duplicate_request" },
	[RXN_SEQUENCE_NAKS_SENT] = { "out_of_seq_request" },
	[RXN_RNR_NAKS_RECEIVED] = { "rcvd_rnr_err" },
	[RXN_RNR_NAKS_SENT] = { "send_rnr_err" },
	[RXN_SEQUENCE_NAKS_RECEIVED] = { "rcvd_seq_err" },
	[RXN_DEFERRED_ACKS] = { "ack_deferred" },
	[RXN_RETRIES_EXCEEDED] = { "retry_exceeded_err" },
	[RXN_RNR_RETRIES_EXCEEDED] = { "retry_rnr_exceeded_err" },
	[RXN_RETRIES] = { "completer_retry_err" },
	[RXN_SEND_ERRORS] = { "send_err" },
	[RXN_LINK_DOWNS] = { "link_downed" },
	[RXN_SENDS] = { "rdma_sends" },
	[RXN_RECEIVES] = { "rdma_recvs" },
};

static struct rdma_hw_stats *alloc_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(counter_names, RXN_COUNTERS,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct rxn_device *device = rxn_device_of(ibdev);
	const struct rxf_port *flows = READ_ONCE(device->port);
	int cpu, i;

	memset(stats->value, 0, sizeof(struct rxn_counters));
	for_each_possible_cpu(cpu) {
		for (i = 0; i < RXN_COUNTERS; i++)
			stats->value[i] += per_cpu_ptr(device->counters, cpu)->value[i];
		if (flows)
			stats->value[RXN_SEND_ERRORS] +=
				per_cpu_ptr(flows->counters, cpu)->tx_errors;
	}
	return RXN_COUNTERS;
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	if (udata && (udata->inlen || udata->outlen))
		return -EINVAL;
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = NO_VENDOR,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_SRQ_RESIZE |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B | RXN_NEWER_CAPS,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_mr_size = U64_MAX,
		.page_size_cap = GENMASK(31, 12),
		.max_fast_reg_page_list_len = RXN_MAX_FAST_PAGES,
		.max_qp = RXN_MAX_OBJECTS - RXN_FIRST_QPN,
		.max_cq = RXN_MAX_OBJECTS,
		.max_pd = RXN_MAX_OBJECTS,
		.max_ah = RXN_MAX_OBJECTS,
		.max_srq = RXN_MAX_OBJECTS,
		.max_mr = RXN_MAX_OBJECTS / 2,
		.max_mw = RXN_MAX_OBJECTS / 2,
		.max_qp_wr = RXN_MAX_WR,
		.max_srq_wr = RXN_MAX_WR,
		.max_cqe = RXN_MAX_OBJECTS,
		.max_send_sge = RXN_MAX_SGE,
		.max_recv_sge = RXN_MAX_SGE,
		.max_sge_rd = RXN_MAX_SGE,
		.max_srq_sge = RXN_MAX_SGE,
		.max_qp_rd_atom = RXN_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = RXN_MAX_RD_ATOMIC,
		.max_res_rd_atom = RXN_MAX_RD_ATOMIC * RXN_MAX_OBJECTS,
		.max_mcast_grp = RXN_MAX_ATTACHMENTS,
		.max_mcast_qp_attach = RXN_MAX_GROUP_QPS,
		.max_total_mcast_qp_attach = RXN_MAX_ATTACHMENTS,
		.max_pkeys = 1,
		.local_ca_ack_delay = ACK_DELAY,
	};
	return 0;
}

enum ib_mtu rxn_active_mtu(const struct rxn_device *device)
{
	return ib_mtu_int_to_enum((int)READ_ONCE(device->ndev->mtu) - HEADER_ALLOWANCE);
}

static bool is_active(const struct net_device *ndev)
{
	return netif_running(ndev) && netif_carrier_ok(ndev);
}

static int query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct rxn_device *device = rxn_device_of(ibdev);

	attr->state = IB_PORT_DOWN;
	attr->phys_state = netif_running(device->ndev) ? IB_PORT_PHYS_STATE_POLLING :
							 IB_PORT_PHYS_STATE_DISABLED;
	if (is_active(device->ndev)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	}
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = rxn_active_mtu(device);
	attr->max_msg_sz = RXN_MAX_MESSAGE;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->gid_tbl_len = GID_COUNT;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	attr->bad_pkey_cntr = atomic_read(&device->bad_pkeys);
	attr->qkey_viol_cntr = atomic_read(&device->bad_qkeys);
	return ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);
}

void rxn_device_link_changed(struct rxn_device *device)
{
	struct ib_event event = { .device = &device->ibdev, .element.port_num = RXN_PORT };

	if (device->active == is_active(device->ndev))
		return;
	device->active = !device->active;
	if (!device->active)
		this_cpu_inc(device->counters->value[RXN_LINK_DOWNS]);
	event.event = device->active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR;
	if (!RXN_CORE_REPORTS_LINK)
		ib_dispatch_event(&event);
}

static int get_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){
		.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
		.gid_tbl_len = GID_COUNT,
		.pkey_tbl_len = 1,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	};
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return index ? -EINVAL : 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ibdev->node_desc, change->node_desc, IB_DEVICE_NODE_DESC_MAX);
	return 0;
}

/* A protection domain is only its address. */
static int pd_nothing(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static void stop(struct rxf_port *port)
{
	struct rxn_device *device = rxn_device_of(port->ibdev);

	rxn_qps_stop(device);
	/* The namespace may go before the device does. */
	rxn_listener_put(device->listener);
	device->listener = NULL;
}

/* Also called when the device moves to another RDMA namespace. */
static int enable(struct ib_device *ibdev)
{
	struct rxn_device *device = rxn_device_of(ibdev);
	struct rxf_port *port = device->port ?: rxf_device_attach(ibdev, &rxn_flow_ops, stop);

	if (IS_ERR(port))
		return PTR_ERR(port);
	WRITE_ONCE(device->port, port);
	return 0;
}

static void dealloc(struct ib_device *ibdev)
{
	struct rxn_device *device = rxn_device_of(ibdev);

	if (device->port)
		rxf_device_detach(device->port);
	rxn_listener_put(device->listener);
	free_percpu(device->counters);
	xa_destroy(&device->qps);
	xa_destroy(&device->keys);
	xa_destroy(&device->ahs);
	dev_put(device->ndev);
}

static ssize_t parent_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%s\n",
			  rdma_device_to_drv_device(dev, struct rxn_device, ibdev)->ndev->name);
}
static DEVICE_ATTR_RO(parent);

static struct attribute *attributes[] = { &dev_attr_parent.attr, NULL };
static const struct attribute_group attribute_group = { .attrs = attributes };

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	/* What rdma-core's rxe provider looks for. */
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = ABI_VERSION,
	.device_group = &attribute_group,
	.enable_driver = enable,
	.dealloc_driver = dealloc,
	.query_device = query_device,
	.modify_device = modify_device,
	.query_port = query_port,
	.query_pkey = query_pkey,
	.get_port_immutable = get_immutable,
	.get_link_layer = get_link_layer,
	.alloc_hw_port_stats = alloc_stats,
	.get_hw_stats = get_stats,
	.alloc_pd = pd_nothing,
	.dealloc_pd = pd_nothing,
	INIT_RDMA_OBJ_SIZE(ib_pd, rxn_pd, ibpd),
};

static void describe(struct ib_device *ibdev, const struct net_device *ndev)
{
	static const struct ib_device_ops *const parts[] = {
		&device_ops, &rxn_ah_ops,   &rxn_cq_ops, &rxn_multicast_ops, &rxn_qp_ops,
		&rxn_rq_ops, &rxn_ring_ops, &rxn_region_ops, &rxn_window_ops,
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		ib_set_device_ops(ibdev, parts[i]);
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND);
	ibdev->phys_port_cnt = 1;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->num_comp_vectors = num_possible_cpus();
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, ndev->dev_addr);
	strscpy(ibdev->node_desc, "rxe", IB_DEVICE_NODE_DESC_MAX);
}

/* The arrays that one file initialises share a lock class, but only this one meets interrupts. */
static struct lock_class_key ahs_class;

int rxn_device_add(const char *name, struct net_device *ndev)
{
	struct rxn_device *device = ib_alloc_device(rxn_device, ibdev);
	int err;

	if (!device)
		return -ENOMEM;
	dev_hold(ndev);
	device->ndev = ndev;
	device->active = is_active(ndev);
	mutex_init(&device->mutex);
	rwlock_init(&device->datagram_lock);
	xa_init_flags(&device->qps, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	xa_init_flags(&device->keys, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&device->ahs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	lockdep_set_class(&device->ahs.xa_lock, &ahs_class);
	describe(&device->ibdev, ndev);

	device->counters = alloc_percpu(struct rxn_counters);
	device->listener = rxn_listener_get(dev_net(ndev));
	err = device->counters ? PTR_ERR_OR_ZERO(device->listener) : -ENOMEM;
	if (!err)
		err = ib_device_set_netdev(&device->ibdev, ndev, RXN_PORT) ?:
		      ib_register_device(&device->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&device->ibdev);
	return err;
}
