// SPDX-License-Identifier: GPL-2.0
// The controllers' C interface, and the units that their tests count in.
#pragma once

#include "common/pure.h"

extern "C" {
#include "rxe_flow/cc/cc.h"
#include "rxe_flow/cc/notify.h"
#include "rxe_flow/cc/rcc_share.h"
}

constexpr u64 us = 1000;
constexpr u64 ms = 1000 * us;
constexpr u64 mbit = 1000000;

// 1024 bytes of payload in extended mode, as a qdisc counts it.
constexpr u32 packet = 1106;

inline rxf_cc_params default_params()
{
    rxf_cc_params params;
    rxf_cc_params_init(&params);
    return params;
}

// One controller under a clock that the test moves by hand.
struct Driven {
    explicit Driven(const rxf_cc_ops &ops, u64 line_rate_bps = 100 * mbit)
        : env{.params = &params,
              .metrics = &metrics,
              .now_ns = 1000 * ms,
              .line_rate_bps = line_rate_bps,
              .packet_bytes = packet}
    {
        rxf_cc_start(&cc, &ops, &env);
    }

    // `env` points into the object.
    Driven(const Driven &) = delete;
    Driven &operator=(const Driven &) = delete;

    // One round trip, in which a whole window is acknowledged unless `sample` says otherwise.
    void round(u64 rtt_ns, rxf_cc_sample sample = {})
    {
        env.now_ns += rtt_ns;
        env.srtt_ns = sample.rtt_ns = static_cast<u32>(rtt_ns);
        if (!sample.inflight_bytes)
            sample.inflight_bytes = cc.window_bytes;
        sample.acked_bytes = sample.inflight_bytes - sample.lost_bytes;
        cc.ops->sample(&cc, &env, &sample);
    }

    rxf_cc_params params = default_params();
    rxf_metrics metrics{};
    rxf_cc_env env;
    rxf_cc cc{};
};
