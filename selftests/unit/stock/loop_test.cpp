// SPDX-License-Identifier: GPL-2.0
// The requester in a closed loop with each style of responder. The loop throws at any fault.
#include <gtest/gtest.h>

#include <random>

#include "loop.hpp"

namespace {

class ClosedLoop : public testing::TestWithParam<rc::Style> {
protected:
    std::mt19937 generator;
    rc::Choose choose = [this](u32 most) { return generator() % (u64{most} + 1); };
};

TEST_P(ClosedLoop, ACleanNetworkNeedsNoRetry)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        SCOPED_TRACE(seed);
        generator.seed(seed);
        const rxf_requester_attr attr = rc::any_attr(choose);
        rc::Loop loop(GetParam(), attr, rc::any_first_psn(choose));
        for (int i = 0; i < 100; i++)
            loop.post_any(choose);
        ASSERT_EQ(loop.finish(), 0U);
        ASSERT_EQ(loop.losses, 0U);
    }
}

TEST_P(ClosedLoop, OneLostResultAmongWritesCostsOneRetry)
{
    rc::Loop loop(GetParam(), {1024, NSEC_PER_MSEC, 16, 14, 0, 0}, 0);
    for (int i = 0; i < 16; i++) {
        loop.post(RXF_OP_READ_REQUEST, 64);
        loop.post(RXF_OP_WRITE_ONLY, 3000);
    }
    loop.transmit();
    loop.carry_requests();
    loop.peer.responses.pop_front();
    EXPECT_EQ(loop.finish(), 0U);
    EXPECT_EQ(loop.losses, 1U);
}

TEST_P(ClosedLoop, EverythingCompletesOnceAndInOrderWhateverTheNetworkDoes)
{
    constexpr unsigned seeds = 200;
    unsigned losses = 0, rnr_waits = 0, wraps = 0;

    for (unsigned seed = 0; seed < seeds; seed++) {
        generator.seed(seed);
        const rxf_requester_attr attr = rc::any_attr(choose);
        rc::Loop loop(GetParam(), attr, rc::any_first_psn(choose));
        ASSERT_NO_THROW({
            for (int i = 0; i < 500; i++)
                loop.step(choose);
            loop.finish();
        }) << "seed "
           << seed;
        losses += loop.losses;
        rnr_waits += loop.rnr_waits;
        wraps += loop.peer.expected_psn < loop.local.psn(0);
    }
    // Or the runs were too gentle to show anything.
    EXPECT_GT(losses, seeds);
    EXPECT_GT(rnr_waits, seeds);
    EXPECT_GT(wraps, seeds / 2);
}

INSTANTIATE_TEST_SUITE_P(Responders, ClosedLoop, testing::Values(rc::Style::rxe, rc::Style::nic),
                         [](const auto &test) {
                             return test.param == rc::Style::rxe ? "rxe" : "nic";
                         });

} // namespace
