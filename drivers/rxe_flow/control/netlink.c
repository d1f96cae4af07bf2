// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family, put together from the generated tables. */
#include <linux/module.h>

#include "netlink.h"
#include "netlink_msg.h"

/* Compiled here, because its table of multicast groups is static. */
#include "netlink_gen.c"

struct genl_family rxf_netlink_family __ro_after_init = {
	.name = RXE_FLOW_FAMILY_NAME,
	.version = RXE_FLOW_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.policy = rxe_flow_nl_policy,
	.maxattr = ARRAY_SIZE(rxe_flow_nl_policy) - 1,
	.small_ops = rxe_flow_nl_ops,
	.n_small_ops = ARRAY_SIZE(rxe_flow_nl_ops),
	.mcgrps = rxe_flow_nl_mcgrps,
	.n_mcgrps = ARRAY_SIZE(rxe_flow_nl_mcgrps),
};

int rxf_netlink_init(void)
{
	return genl_register_family(&rxf_netlink_family);
}

void rxf_netlink_exit(void)
{
	genl_unregister_family(&rxf_netlink_family);
}
