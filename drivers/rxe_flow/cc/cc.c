// SPDX-License-Identifier: GPL-2.0
/* What the controllers have in common, and the one that does nothing. */
#include "rxe_flow/cc/cc.h"

/* The smallest window is one packet in this many round trips. */
#define MIN_WINDOW_ROUNDS 32

void rxf_cc_params_init(struct rxf_cc_params *params)
{
	*params = (struct rxf_cc_params)RXF_CC_PARAMS_DEFAULTS;
}

void rxf_cc_start(struct rxf_cc *cc, const struct rxf_cc_ops *ops,
		  const struct rxf_cc_env *env)
{
	memset(cc, 0, sizeof(*cc));
	cc->ops = ops;
	ops->init(cc, env);
}

u64 rxf_cc_pace(const struct rxf_cc_env *env, u32 bytes, u32 rtt_ns)
{
	return max(rxf_cc_rate(bytes, rtt_ns), rxf_cc_least_rate(env));
}

u32 rxf_cc_window(const struct rxf_cc_env *env, u64 bytes)
{
	return clamp_t(u64, bytes, env->packet_bytes / MIN_WINDOW_ROUNDS + 1, RXF_CC_MAX_WINDOW);
}

static void none_init(struct rxf_cc *cc, const struct rxf_cc_env *env)
{
	cc->window_bytes = RXF_CC_NO_WINDOW;
	cc->rate_bps = RXF_CC_UNPACED;
	cc->phase = "open";
}

const struct rxf_cc_ops rxf_cc_none = {
	.name = "none",
	.init = none_init,
};
