// SPDX-License-Identifier: GPL-2.0
#include "perf/errors.hpp"
#include "perf/stats/meter.hpp"
#include "perf/traffic/arrivals.hpp"

#include <gtest/gtest.h>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

TEST(PerfMeter, ASlowFlowGetsItsShareOfMessagesThatStraddleTheInterval)
{
    // A million bytes a second, of which only two completions fall inside the interval.
    const Spec spec{.warmup = 500ms, .duration = 2s};
    Meter meter(spec);
    for (const Nanos completion : {900ms, 1800ms, 2700ms, 3600ms}) {
        meter.completed(900'000, 0s, completion);
    }
    const Measurement result = meter.result();
    EXPECT_EQ(result.bytes, 2'000'000U);
    EXPECT_EQ(result.end - result.begin, 2s);
}

TEST(PerfMeter, ATimelineShowsWhenAFlowJoinsAndLeaves)
{
    const Spec spec{.duration = 6ms, .start = 1500us, .stop = 3ms, .timeline = 1ms};
    Meter meter(spec);
    meter.completed(2000, 1500us, 3500us);
    const Measurement result = meter.result();
    EXPECT_EQ(result.timeline, (std::vector<std::uint64_t>{0, 500, 1000, 500, 0, 0}));
    EXPECT_EQ(result.begin, 1500us);
    EXPECT_EQ(result.end, 3500us);
}

TEST(PerfMeter, LatencyCoversWhatWasPostedInTheInterval)
{
    const Spec spec{.warmup = 1s, .duration = 1s};
    Meter meter(spec);
    meter.completed(1, 900ms, 1100ms);
    meter.completed(1, 1900ms, 2500ms);
    meter.completed(1, 2100ms, 2900ms);
    EXPECT_EQ(meter.result().messages, 1U);
    EXPECT_EQ(meter.result().latency.max, 600ms);
}

TEST(PerfMeter, AnInterruptionShortensTheInterval)
{
    const Spec spec{.duration = 1000s, .timeline = 1s};
    Meter meter(spec);
    meter.cut_off(1500ms);
    meter.completed(2000, 0s, 2s);
    EXPECT_EQ(meter.result().end, 1500ms);
    EXPECT_EQ(meter.result().bytes, 1500U);
    EXPECT_EQ(meter.result().timeline, (std::vector<std::uint64_t>{1000, 500}));
}

TEST(PerfMeter, JainsIndex)
{
    EXPECT_DOUBLE_EQ(jain_index(std::array{5.0, 5.0, 5.0}), 1);
    EXPECT_DOUBLE_EQ(jain_index(std::array{8.0, 0.0, 0.0, 0.0}), 0.25);
    EXPECT_DOUBLE_EQ(jain_index(std::array{0.0, 0.0}), 0);
}

TEST(PerfHistogram, PercentilesOfMergedHalvesAreWithinAFifthOfAPercent)
{
    Histogram all;
    Histogram odd;
    for (int sample = 1; sample <= 10'000; sample++) {
        (sample % 2 == 0 ? all : odd).add(sample * 7us);
    }
    all.merge(odd);
    for (const unsigned per_mille : {500U, 900U, 990U, 999U}) {
        const double exact = per_mille * 70e-6;
        EXPECT_NEAR(to_seconds(all.percentile(per_mille)), exact, exact * 0.002);
    }
    EXPECT_EQ(all.min, 7us);
    EXPECT_EQ(all.max, 70ms);
    EXPECT_EQ(all.mean(), 35'003'500ns);
}

TEST(PerfHistogram, ATailShowsOnlyOnceItIsOverOnePercent)
{
    Histogram times;
    for (int sample = 0; sample < 99; sample++) {
        times.add(2ms);
    }
    times.add(68ms);
    EXPECT_LT(times.percentile(990), 3ms);
    times.add(68ms);
    EXPECT_GT(times.percentile(990), 67ms);
}

TEST(PerfArrivals, WebSearchHasItsKnownMeanAndMedian)
{
    const SizeDistribution sizes("web-search");
    EXPECT_NEAR(sizes.mean(), 1'711'250, 1);
    EXPECT_NEAR(sizes.quantile(0.5), 73'077, 1);
}

TEST(PerfArrivals, SendersShareTheLoadThatWasAskedFor)
{
    const Demand demand{.scale = 0.01, .bits_per_second = 60e6, .duration = 400s};
    for (const auto &transfers : draw_transfers(demand, 2)) {
        double bytes = 0;
        double short_ones = 0;
        for (const Transfer &transfer : transfers) {
            bytes += static_cast<double>(transfer.bytes);
            short_ones += transfer.size_class == SizeClass::short_one ? 1 : 0;
        }
        EXPECT_NEAR(bytes * 8 / 400, 30e6, 1e6);
        EXPECT_NEAR(short_ones / static_cast<double>(transfers.size()), 0.542, 0.01);
    }
}

TEST(PerfArrivals, TheSeedDecidesTheSchedule)
{
    const auto last_arrival = [](std::uint32_t seed) {
        return draw_transfers({.bits_per_second = 1e9, .duration = 1s, .seed = seed}, 1)[0]
            .back()
            .arrival;
    };
    EXPECT_EQ(last_arrival(1), last_arrival(1));
    EXPECT_NE(last_arrival(1), last_arrival(2));
}

TEST(PerfArrivals, NonsenseIsRefused)
{
    EXPECT_THROW(SizeDistribution("hadoop"), UsageError);
    EXPECT_THROW(SizeDistribution("fixed:0"), UsageError);
    const Demand flood{
        .sizes = SizeDistribution("fixed:1"), .bits_per_second = 1e9, .duration = 1s};
    EXPECT_THROW(draw_transfers(flood, 1), UsageError);
}

} // namespace
} // namespace rxeflow::perf
