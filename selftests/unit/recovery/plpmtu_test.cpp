// SPDX-License-Identifier: GPL-2.0
// The search for a packet size that passes a path which drops large ones in silence.
#include <gtest/gtest.h>

#include "ends.hpp"

namespace {

class Plpmtu : public testing::Test {
protected:
    static constexpr u32 full = 4112;

    // Whether that many resends of a packet lower the limit.
    bool fail(u32 len, int resends = 3)
    {
        for (int i = 0; i < resends; i++)
            rxf_plpmtu_resent(&state, len);
        return rxf_plpmtu_lower(&state);
    }

    void arrive(u32 len) { rxf_plpmtu_arrived(&state, len, now); }
    u32 limit(u64 later = 0) { return rxf_plpmtu_limit(&state, now + later); }

    rxf_plpmtu state{};
    u64 now = 1000 * ms;
};

TEST_F(Plpmtu, ThreeResendsHalveTheSizeDownToAFloor)
{
    EXPECT_FALSE(fail(full, 2));
    EXPECT_EQ(limit(), U32_MAX);
    EXPECT_TRUE(fail(full, 1));
    EXPECT_EQ(limit(), 2056U);
    EXPECT_FALSE(fail(2056, 2));
    EXPECT_TRUE(fail(2056, 1));
    EXPECT_EQ(limit(), 1028U);
    EXPECT_TRUE(fail(1028));
    EXPECT_FALSE(fail(528));
    EXPECT_EQ(limit(3600000 * ms), 528U);
}

TEST_F(Plpmtu, TheCountOfResendsDoesNotWrap)
{
    EXPECT_TRUE(fail(full, 256));
}

TEST_F(Plpmtu, OnlyCongestionOrAnArrivalAsLargeClearsTheSuspicion)
{
    fail(full, 2);
    rxf_plpmtu_congested(&state);
    EXPECT_FALSE(fail(full, 2));
    arrive(full);
    EXPECT_FALSE(fail(full, 2));
    arrive(full - 4);
    EXPECT_TRUE(fail(full, 1));
}

TEST_F(Plpmtu, AfterAnOutageTheFullSizeReturnsAtOnce)
{
    for (int outage = 0; outage < 3; outage++) {
        ASSERT_TRUE(fail(full));
        ASSERT_TRUE(fail(limit()));
        arrive(limit());
        EXPECT_EQ(limit(), U32_MAX);
        arrive(full);
    }
}

TEST_F(Plpmtu, EachFailureOfTheFullSizeDoublesTheWaitUpToALimit)
{
    fail(full);
    arrive(limit());
    for (const u64 seconds : {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 512, 512}) {
        ASSERT_TRUE(fail(full));
        arrive(limit());
        now += seconds * NSEC_PER_SEC - 1;
        arrive(full / 2);
        EXPECT_EQ(limit(), full / 2) << seconds;
        now++;
        EXPECT_EQ(limit(), U32_MAX) << seconds;
    }
}

TEST_F(Plpmtu, PassingTheSecondSizeThatFailedDoesNotClearTheFirst)
{
    fail(full);
    fail(full / 2);
    arrive(full / 2);
    fail(full);
    arrive(full / 2);
    EXPECT_EQ(limit(), full / 2);
}

} // namespace
