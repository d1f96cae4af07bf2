// SPDX-License-Identifier: GPL-2.0
/* Attaching a QP to a multicast group also joins that group in IP, on the device's netdev. */
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "qp.h"

struct attachment {
	struct hlist_node node;
	struct in6_addr group;
	struct rxn_qp *qp;
};

u32 rxn_multicast_members(struct rxn_device *device, const struct in6_addr *group,
			  struct rxn_qp **qps)
{
	const struct attachment *attachment;
	u32 count = 0;

	hash_for_each_possible(device->attachments, attachment, node, ipv6_addr_hash(group))
		if (ipv6_addr_equal(&attachment->group, group))
			qps[count++] = attachment->qp;
	return count;
}

static struct attachment *find(struct rxn_qp *qp, const struct in6_addr *group)
{
	struct attachment *attachment;

	hash_for_each_possible(qp->device->attachments, attachment, node, ipv6_addr_hash(group))
		if (attachment->qp == qp && ipv6_addr_equal(&attachment->group, group))
			return attachment;
	return NULL;
}

static int set_membership(struct net_device *ndev, const struct in6_addr *group, bool joins)
{
	struct in_device *in_dev = __in_dev_get_rtnl(ndev);

	if (!ipv6_addr_v4mapped(group)) {
		if (!IS_ENABLED(CONFIG_IPV6))
			return -EAFNOSUPPORT;
		return joins ? ipv6_dev_mc_inc(ndev, group) : ipv6_dev_mc_dec(ndev, group);
	}
	if (!in_dev)
		return -ENODEV;
	if (joins)
		ip_mc_inc_group(in_dev, group->s6_addr32[3]);
	else
		ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	return 0;
}

static int add(struct rxn_qp *qp, const struct in6_addr *group)
{
	struct rxn_qp *members[RXN_MAX_GROUP_QPS];
	struct rxn_device *device = qp->device;
	struct attachment *attachment;
	int err;

	if (device->stopped)
		return -ENODEV;
	if (device->attachment_count == RXN_MAX_ATTACHMENTS ||
	    rxn_multicast_members(device, group, members) == RXN_MAX_GROUP_QPS)
		return -ENOMEM;
	attachment = kmalloc(sizeof(*attachment), GFP_KERNEL_ACCOUNT);
	err = attachment ? set_membership(device->ndev, group, true) : -ENOMEM;
	if (err) {
		kfree(attachment);
		return err;
	}

	attachment->group = *group;
	attachment->qp = qp;
	write_lock_bh(&device->datagram_lock);
	hash_add(device->attachments, &attachment->node, ipv6_addr_hash(group));
	write_unlock_bh(&device->datagram_lock);
	device->attachment_count++;
	return 0;
}

static void drop(struct rxn_device *device, struct attachment *attachment)
{
	write_lock_bh(&device->datagram_lock);
	hash_del(&attachment->node);
	write_unlock_bh(&device->datagram_lock);
	device->attachment_count--;
	/* A netdev that is unregistered has left all its groups. */
	if (!device->stopped)
		set_membership(device->ndev, &attachment->group, false);
	kfree(attachment);
}

static int attach(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	const struct in6_addr *group = (const struct in6_addr *)gid;
	struct rxn_qp *qp = rxn_qp_of(ibqp);
	int err;

	rtnl_lock();
	err = find(qp, group) ? 0 : add(qp, group);
	rtnl_unlock();
	return err;
}

static int detach(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct rxn_qp *qp = rxn_qp_of(ibqp);
	struct attachment *attachment;

	rtnl_lock();
	attachment = find(qp, (const struct in6_addr *)gid);
	if (attachment)
		drop(qp->device, attachment);
	rtnl_unlock();
	return attachment ? 0 : -EINVAL;
}

const struct ib_device_ops rxn_multicast_ops = {
	.attach_mcast = attach,
	.detach_mcast = detach,
};
