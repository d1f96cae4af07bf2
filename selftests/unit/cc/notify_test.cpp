// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include "controllers.hpp"

namespace {

class Notify : public testing::Test, protected Driven {
protected:
    Notify() : Driven(rxf_cc_none) { params.np_min_time_between_cnps = 50; }

    bool due(u64 after, bool mark)
    {
        env.now_ns += after;
        state.marked = state.marked || mark;
        return rxf_notify_due(&state, &env);
    }

    rxf_notify state{};
};

TEST_F(Notify, AnswersTheFirstMarkAtOnceAndOnlyOnce)
{
    EXPECT_FALSE(due(0, false));
    EXPECT_TRUE(due(0, true));
    EXPECT_FALSE(due(ms, false));
}

TEST_F(Notify, MarksWithinTheGapShareOneLateCnp)
{
    due(0, true);
    EXPECT_FALSE(due(10 * us, true));
    EXPECT_FALSE(due(39 * us, true));
    EXPECT_TRUE(due(1 * us, false));
    EXPECT_FALSE(due(50 * us, false));
}

TEST_F(Notify, AutomaticGapIsShorterThanTheSendersPeriod)
{
    const u64 period = rxf_dcqcn_period_ns(&env);

    params.np_min_time_between_cnps = 0;
    due(0, true);
    EXPECT_FALSE(due(period / 4, true));
    EXPECT_TRUE(due(period / 2, true));
}

TEST_F(Notify, ASenderWithoutTheModuleGetsANicsGap)
{
    params.np_min_time_between_cnps = 0;
    state.foreign = true;
    due(0, true);
    EXPECT_FALSE(due(3 * us, true));
    EXPECT_TRUE(due(1 * us, false));
}

} // namespace
