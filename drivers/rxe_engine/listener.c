// SPDX-License-Identifier: GPL-2.0
/*
 * Holds RoCEv2's UDP port in each namespace that has a device, so that no program can
 * take it and GRO joins its packets. rxe_flow takes a device's packets before UDP
 * sees them.
 */
#include <net/udp_tunnel.h>

#include "device.h"

struct rxn_listener {
	struct list_head node;
	struct net *net;
	struct socket *v4;
	struct socket *v6; /* NULL on a host without IPv6 */
	u32 devices;
};

static LIST_HEAD(listeners);
static DEFINE_MUTEX(listeners_mutex);

static int open_socket(struct net *net, u8 family, struct socket **socket)
{
	struct udp_port_cfg config = {
		.family = family,
		.local_udp_port = htons(RXF_ROCE_PORT),
		.ipv6_v6only = true,
	};
	int on = 1, err = udp_sock_create(net, &config, socket);

	if (err || !*socket)
		return err == -EAFNOSUPPORT ? 0 : err;
	/* Nobody reads what comes in by other netdevs. */
	sock_set_rcvbuf((*socket)->sk, 0);
	return (*socket)->ops->setsockopt(*socket, SOL_UDP, UDP_GRO, KERNEL_SOCKPTR(&on),
					  sizeof(on));
}

static void listener_free(struct rxn_listener *listener)
{
	if (listener->v4)
		sock_release(listener->v4);
	if (listener->v6)
		sock_release(listener->v6);
	kfree(listener);
}

static struct rxn_listener *find_or_open(struct net *net)
{
	struct rxn_listener *listener;
	int err;

	list_for_each_entry(listener, &listeners, node)
		if (net_eq(listener->net, net))
			return listener;

	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return ERR_PTR(-ENOMEM);
	err = open_socket(net, AF_INET, &listener->v4) ?: open_socket(net, AF_INET6, &listener->v6);
	if (err) {
		listener_free(listener);
		return ERR_PTR(err);
	}
	listener->net = net;
	list_add(&listener->node, &listeners);
	return listener;
}

struct rxn_listener *rxn_listener_get(struct net *net)
{
	struct rxn_listener *listener;

	mutex_lock(&listeners_mutex);
	listener = find_or_open(net);
	if (!IS_ERR(listener))
		listener->devices++;
	mutex_unlock(&listeners_mutex);
	return listener;
}

void rxn_listener_put(struct rxn_listener *listener)
{
	if (IS_ERR_OR_NULL(listener))
		return;
	mutex_lock(&listeners_mutex);
	if (!--listener->devices) {
		list_del(&listener->node);
		listener_free(listener);
	}
	mutex_unlock(&listeners_mutex);
}
