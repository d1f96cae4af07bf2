// SPDX-License-Identifier: GPL-2.0
// What holds for every controller.
#include <gtest/gtest.h>

#include "fabric.hpp"

namespace {

struct Choice {
    const rxf_cc_ops *ops;
};

void PrintTo(const Choice &choice, std::ostream *out)
{
    *out << choice.ops->name;
}

class Controller : public testing::TestWithParam<Choice> {
protected:
    const rxf_cc_ops &ops = *GetParam().ops;
    const sim::LinkSpec port_spec = ops.ecn ? sim::red_port : sim::tail_drop_port;
};

TEST_P(Controller, IncastIsFullFairAndNearlyLossless)
{
    constexpr u64 warm = 300 * ms;
    constexpr u64 end = 3000 * ms;

    for (const int senders : {8, 32}) {
        sim::Fabric fabric;
        auto &port = fabric.link(port_spec);

        fabric.crowd(ops, port, senders, 10 * ms);
        fabric.clock.run_until(end);
        EXPECT_GT(fabric.total_mbps(warm, end), 96) << senders;
        EXPECT_GT(fabric.jain(warm, end), 0.95) << senders;
        EXPECT_LT(port.stats.overflow_percent(), 2) << senders;
    }
}

TEST_P(Controller, FourFlowsKeepTheQueueShort)
{
    sim::Fabric fabric;
    auto &port = fabric.link(port_spec);

    fabric.crowd(ops, port, 4, 2 * ms);
    fabric.clock.run_until(1000 * ms);
    EXPECT_LT(port.stats.wait_percentile(99), 3 * ms);
}

TEST_P(Controller, TakesOverWhatAnotherFlowLeaves)
{
    sim::Fabric fabric;

    fabric.crowd(ops, fabric.link(port_spec), 2, 2 * ms);
    fabric.clock.run_until(500 * ms);
    fabric.flows[0].stop();
    fabric.clock.run_until(800 * ms);
    EXPECT_GT(fabric.flows[1].mbps(650 * ms, 800 * ms), 95);
}

// The sanitizers watch the arithmetic. A peer chooses much of what is in a sample.
TEST_P(Controller, NoInputStopsTheFlowForGood)
{
    std::mt19937_64 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
    const auto any = [&](u64 bits) { return random() >> (63 - random() % bits) >> random() % 2; };
    const auto any32 = [&](u64 bits) { return static_cast<u32>(any(bits)); };

    for (int run = 0; run < 200; run++) {
        Driven flow(ops, 1000 + any(40));

        for (int step = 0; step < 500; step++) {
            const rxf_cc_sample sample{.acked_bytes = any32(32),
                                       .lost_bytes = any32(32),
                                       .probed_bytes = any32(32),
                                       .trimmed_bytes = any32(32),
                                       .inflight_bytes = any32(32),
                                       .rtt_ns = any32(32),
                                       .return_queue_ns = any32(32),
                                       .marks = any32(32),
                                       .share_bps = any(64),
                                       .last_hop_full = any(1) != 0};

            flow.env.now_ns += any(36);
            flow.env.srtt_ns = any32(32);
            ops.sample(&flow.cc, &flow.env, &sample);
            ops.sent(&flow.cc, &flow.env, any32(20));
            if (step % 16 == 0)
                ops.timeout(&flow.cc, &flow.env);

            ASSERT_GT(flow.cc.window_bytes, 0U);
            ASSERT_LE(flow.cc.window_bytes, RXF_CC_MAX_WINDOW);
            if (!ops.ecn && flow.cc.rate_bps != RXF_CC_UNPACED) {
                ASSERT_LE(rxf_cc_time(packet, flow.cc.rate_bps), 51 * ms);
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Controller,
                         testing::Values(Choice{&rxf_cc_auto}, Choice{&rxf_cc_rogue},
                                         Choice{&rxf_cc_dcqcn}, Choice{&rxf_cc_rcc}));

class DelayController : public Controller {
protected:
    DelayController()
    {
        fabric.port.stall = 4 * ms;
        fabric.port.run = 200 * us;
    }

    sim::Fabric fabric;
};

TEST_P(DelayController, StallsOfAHostAreNotAQueue)
{
    fabric.flow(ops, {&fabric.link(port_spec)});
    fabric.clock.run_until(1500 * ms);
    EXPECT_GT(fabric.total_mbps(500 * ms, 1500 * ms), 80);
}

TEST_P(DelayController, CrowdIsFullAndFairDespiteStalls)
{
    auto &port = fabric.link(port_spec);

    fabric.crowd(ops, port, 8, 10 * ms);
    fabric.clock.run_until(2000 * ms);
    EXPECT_GT(fabric.total_mbps(500 * ms, 2000 * ms), 90);
    EXPECT_GT(fabric.jain(500 * ms, 2000 * ms), 0.9);
    EXPECT_LT(port.stats.overflow_percent(), 2);
}

INSTANTIATE_TEST_SUITE_P(Each, DelayController,
                         testing::Values(Choice{&rxf_cc_rogue}, Choice{&rxf_cc_rcc}));

TEST(NoController, OverflowsThePort)
{
    sim::Fabric fabric;
    auto &port = fabric.link(sim::tail_drop_port);

    fabric.crowd(rxf_cc_none, port, 8, 2 * ms);
    fabric.clock.run_until(100 * ms);
    EXPECT_GT(port.stats.overflow_percent(), 30);
}

} // namespace
