// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include <random>

#include "connection.hpp"

namespace engine {
namespace {

Choose seeded(unsigned seed)
{
    return [generator = std::mt19937(seed)](u32 most) mutable {
        return static_cast<u32>(generator() % (u64{most} + 1));
    };
}

TEST(EngineConnection, ACleanNetworkNeedsNoTimeout)
{
    for (unsigned seed = 0; seed < 30; seed++) {
        SCOPED_TRACE(seed);
        Connection connection(seeded(seed));
        for (int i = 0; i < 100; i++)
            connection.post();
        ASSERT_EQ(connection.finish(), 0U);
    }
}

TEST(EngineConnection, EveryRequestIsExecutedOnceOnABadNetwork)
{
    for (unsigned seed = 0; seed < 150; seed++) {
        SCOPED_TRACE(seed);
        Connection connection(seeded(seed));
        for (int i = 0; i < 1500; i++)
            connection.step();
        ASSERT_LE(connection.finish(), 3U);
    }
}

} // namespace
} // namespace engine
