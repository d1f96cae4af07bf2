/* SPDX-License-Identifier: GPL-2.0 */
/* Do not edit: generated from Documentation/netlink/settings.yaml. */
#ifndef RXF_CC_PARAMS_GEN_H
#define RXF_CC_PARAMS_GEN_H

#include "common/pure.h"

/* The controllers' settings. Auto scales from the line rate or the path. */
struct rxf_cc_params {
	/*
	 * least gap between one flow's CNPs. In us. 0 is auto. Up to
	 * 1000000.
	 */
	u32 np_min_time_between_cnps;
	/*
	 * DCQCN: period of the increase timer. In us. 0 is auto. Up to
	 * 1000000.
	 */
	u32 rp_time_reset;
	/*
	 * DCQCN: the byte counter, in units of 64 bytes; 0 is off. Up to
	 * 16777215.
	 */
	u32 rp_byte_reset;
	/* DCQCN: the stage at which fast recovery ends. Up to 31. */
	u32 rp_threshold;
	/*
	 * DCQCN: step of additive increase. In kbit/s. 0 is auto. Up to
	 * 1000000000.
	 */
	u32 rp_ai_rate;
	/*
	 * DCQCN: step of hyper increase. In kbit/s. 0 is auto. Up to
	 * 1000000000.
	 */
	u32 rp_hai_rate;
	/* DCQCN: the highest rate. In kbit/s. 0 is auto. Up to 1000000000. */
	u32 rp_max_rate;
	/* DCQCN: the lowest rate. In kbit/s. 0 is auto. Up to 1000000000. */
	u32 rp_min_rate;
	/*
	 * DCQCN: the rate after a flow's first CNP. In kbit/s. 0 is auto. Up
	 * to 1000000000.
	 */
	u32 rp_rate_to_set_on_first_cnp;
	/* DCQCN: a cut takes alpha * 1024 / 2^N of the rate. Up to 15. */
	u32 rp_gd;
	/* DCQCN: per cent of the rate that a cut leaves at least. Up to 100. */
	u32 rp_min_dec_fac;
	/* DCQCN: 1024ths of alpha that an update keeps. Up to 1023. */
	u32 rp_dce_tcp_g;
	/* DCQCN: period of alpha's decay. In us. 0 is auto. Up to 1000000. */
	u32 rp_dce_tcp_rtt;
	/* DCQCN: alpha at the first CNP, in 1024ths. Up to 1024. */
	u32 rp_initial_alpha_value;
	/*
	 * DCQCN: least gap between two cuts. In us. 0 is auto. Up to
	 * 1000000.
	 */
	u32 rp_rate_reduce_monitor_period;
	/*
	 * DCQCN: 1 makes every cut set the target rate to the current one.
	 * Up to 1.
	 */
	u32 rp_clamp_tgt_rate;
	/* DCQCN: 1 does so for a cut that follows a timer increase. Up to 1. */
	u32 rp_clamp_tgt_rate_ati;
	/*
	 * RoGUE: the queueing delay to aim for. In us. 0 is auto. Up to
	 * 1000000.
	 */
	u32 rogue_target_delay;
	/* RoGUE: the first window, in packets. Up to 128. */
	u32 rogue_initial_window;
	/*
	 * RoGUE: loss above this per cent is congestion, queue or none. Up
	 * to 100.
	 */
	u32 rogue_loss_tolerance;
	/* RCC: the last hop is full at this per cent of speed. Up to 100. */
	u32 rcc_full_load;
	/*
	 * RCC: queueing delay that shows congestion. In us. 0 is auto. Up to
	 * 1000000.
	 */
	u32 rcc_delay_threshold;
	/* RCC: proportional gain, in thousandths. Up to 1000. */
	u32 rcc_kp;
	/* RCC: derivative gain, in thousandths. Up to 1000. */
	u32 rcc_kd;
};

#define RXF_CC_PARAMS_DEFAULTS { \
	.rp_threshold = 5, \
	.rp_gd = 11, \
	.rp_min_dec_fac = 50, \
	.rp_dce_tcp_g = 960, \
	.rp_initial_alpha_value = 1024, \
	.rp_clamp_tgt_rate_ati = 1, \
	.rogue_initial_window = 2, \
	.rogue_loss_tolerance = 15, \
	.rcc_full_load = 90, \
	.rcc_kp = 40, \
	.rcc_kd = 300, \
}

#endif /* RXF_CC_PARAMS_GEN_H */
