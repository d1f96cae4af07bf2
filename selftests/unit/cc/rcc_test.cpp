// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include "fabric.hpp"

namespace {

constexpr rxf_cc_sample room{.share_bps = 50 * mbit};
constexpr rxf_cc_sample full{.share_bps = 50 * mbit, .last_hop_full = true};

class Rcc : public testing::Test, protected Driven {
protected:
    Rcc() : Driven(rxf_cc_rcc) { rounds(5, 2 * ms, room); }

    void rounds(int count, u64 rtt_ns, const rxf_cc_sample &sample)
    {
        for (int i = 0; i < count; i++)
            round(rtt_ns, sample);
    }
};

TEST_F(Rcc, TakesItsShareAtOnce)
{
    EXPECT_EQ(cc.rate_bps, 50 * mbit);
    round(2 * ms, {.share_bps = 10 * mbit});
    EXPECT_EQ(cc.rate_bps, 10 * mbit);
}

TEST_F(Rcc, QueueAtAFullLastHopIsLeftToTheShares)
{
    rounds(20, 3 * ms, full);
    EXPECT_STREQ(cc.phase, "last-hop");
    EXPECT_EQ(cc.rate_bps, 50 * mbit);
}

TEST_F(Rcc, LastingQueueElsewhereIsInNetworkUntilItGoes)
{
    const u32 window = cc.window_bytes;

    rounds(2, 3 * ms, room);
    EXPECT_STREQ(cc.phase, "last-hop");
    rounds(20, 3 * ms, room);
    EXPECT_STREQ(cc.phase, "in-network");
    EXPECT_LT(cc.window_bytes, window * 2 / 3);

    rounds(60, 2 * ms, room);
    EXPECT_STREQ(cc.phase, "last-hop");
    EXPECT_EQ(cc.window_bytes, window);
}

TEST_F(Rcc, OnlyLossWithAQueueHalves)
{
    const u32 window = cc.window_bytes;
    rxf_cc_sample lossy = room;

    lossy.lost_bytes = packet;
    round(2 * ms, lossy);
    EXPECT_EQ(cc.window_bytes, window);
    round(3 * ms, lossy);
    EXPECT_EQ(cc.window_bytes, window / 2);
}

TEST(RccFabric, SharesAreFairFiveRoundTripsAfterAJoin)
{
    constexpr u64 join = 100 * ms;
    constexpr u64 settled = join + 5 * 2150 * us;
    sim::Fabric fabric;
    auto &port = fabric.link(sim::path_port);

    fabric.crowd(rxf_cc_rcc, port, 2, ms);
    fabric.flow(rxf_cc_rcc, {&port}, join);
    fabric.clock.run_until(200 * ms);
    for (const auto &flow : fabric.flows)
        EXPECT_NEAR(flow.mbps(settled, settled + 10 * ms), 98.0 / 3, 4);
}

TEST(RccFabric, SharesStayFairThroughTheDrainAfterAJoin)
{
    constexpr u64 join = 500 * ms;
    constexpr u64 span = 4 * ms;

    for (u64 seed = 1; seed <= 6; seed++) {
        sim::Fabric fabric(seed);
        auto &port = fabric.link(sim::path_port);

        fabric.flow(rxf_cc_rcc, {&port});
        fabric.flow(rxf_cc_rcc, {&port}, join + fabric.clock.random(ms));
        fabric.clock.run_until(join + 100 * ms);
        for (u64 from = join + 5 * 2150 * us; from < join + 90 * ms; from += span) {
            for (const auto &flow : fabric.flows)
                ASSERT_NEAR(flow.mbps(from, from + span), 49, 6) << seed << " " << from;
        }
    }
}

TEST(RccFabric, TellsTwoBottlenecksApart)
{
    sim::Fabric fabric;
    sim::Port elsewhere;
    auto &core = fabric.link({.rate_bps = 40 * mbit});
    auto &last = fabric.link(sim::tail_drop_port);
    const auto &both = fabric.flow(rxf_cc_rcc, {&core, &last});
    const auto &last_only = fabric.flow(rxf_cc_rcc, {&last});
    const auto &core_only =
        fabric.flow({.ops = &rxf_cc_rcc, .route = {&core}, .port = &elsewhere, .start = 100 * ms});

    fabric.clock.run_until(1500 * ms);
    EXPECT_STREQ(both.cc.phase, "in-network");
    EXPECT_STREQ(last_only.cc.phase, "last-hop");
    EXPECT_NEAR(both.mbps(500 * ms, 1500 * ms), 20, 2);
    EXPECT_NEAR(core_only.mbps(500 * ms, 1500 * ms), 20, 2);
    EXPECT_NEAR(last_only.mbps(500 * ms, 1500 * ms), 49, 1);
    EXPECT_LT(core.stats.overflow_percent(), 1);
}

// Whether the flow through both fills its last hop first is a matter of microseconds.
TEST(RccFabric, FullLastHopIsNoLicenceToCrowdTheCore)
{
    for (u64 seed = 1; seed <= 6; seed++) {
        sim::Fabric fabric(seed);
        sim::Port elsewhere;
        auto &core = fabric.link(sim::tail_drop_port);
        auto &last = fabric.link(sim::tail_drop_port);
        const auto soon = [&] { return fabric.clock.random(2 * ms); };
        const auto &both = fabric.flow(rxf_cc_rcc, {&core, &last}, soon());

        fabric.flow(rxf_cc_rcc, {&last}, soon());
        for (int i = 0; i < 3; i++)
            fabric.flow(
                {.ops = &rxf_cc_rcc, .route = {&core}, .port = &elsewhere, .start = soon()});
        fabric.clock.run_until(800 * ms);
        EXPECT_NEAR(both.mbps(500 * ms, 800 * ms), 25, 3) << seed;
    }
}

} // namespace
