// SPDX-License-Identifier: GPL-2.0
#include "rxe_flow/cc/notify.h"

/*
 * The paper's 55 us is 250 packets of its links. Slow links cannot wait for so
 * many, and on fast ones a software loop is not closed in so short a time.
 */
#define PERIOD_PACKETS 48
#define MIN_PERIOD_NS (300 * NSEC_PER_USEC)
/*
 * A ConnectX's own gap. By default its alpha halves in 140 us without a CNP, so rarer ones
 * would cut next to nothing.
 */
#define NIC_GAP_NS (4 * NSEC_PER_USEC)

u64 rxf_dcqcn_period_ns(const struct rxf_cc_env *env)
{
	u64 period = rxf_cc_time(PERIOD_PACKETS * env->packet_bytes,
				 env->line_rate_bps);

	return max_t(u64, period, MIN_PERIOD_NS);
}

bool rxf_notify_due(struct rxf_notify *notify, const struct rxf_cc_env *env)
{
	u64 gap_ns = (u64)env->params->np_min_time_between_cnps * NSEC_PER_USEC;

	if (!notify->marked || env->now_ns < notify->quiet_until_ns)
		return false;

	/* Under the sender's period, or it would speed up between two CNPs. */
	if (!gap_ns)
		gap_ns = notify->foreign ? NIC_GAP_NS : rxf_dcqcn_period_ns(env) / 2;
	notify->marked = false;
	notify->quiet_until_ns = env->now_ns + gap_ns;
	return true;
}
