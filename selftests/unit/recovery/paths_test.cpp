// SPDX-License-Identifier: GPL-2.0
// Multipath: the chooser alone, then a whole flow over a model of four equal-cost links.
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <set>

#include "ends.hpp"

namespace {

rxf_paths make_paths(u16 count)
{
    rxf_paths paths{};
    rxf_paths_resize(&paths, count);
    return paths;
}

std::multiset<int> pick(rxf_paths &paths, int packets, bool resend = false)
{
    std::multiset<int> picked;
    for (int i = 0; i < packets; i++)
        picked.insert(rxf_paths_pick(&paths, resend));
    return picked;
}

TEST(Paths, EveryPathHasADynamicPortOfItsOwn)
{
    for (const u16 rxe_port : {0xc000, 0xd234, 0xffff}) {
        std::set<u16> ports;
        for (int path = 0; path < RXF_PATHS_MAX; path++)
            ports.insert(rxf_paths_source_port(rxe_port, path));
        EXPECT_EQ(ports.size(), RXF_PATHS_MAX);
        EXPECT_GE(*ports.begin(), RXF_DYNAMIC_PORT_BASE);
        EXPECT_EQ(rxf_paths_source_port(rxe_port, 0), rxe_port);
    }
}

TEST(Paths, ExploringTakesEachInTurn)
{
    for (const u16 count : {1, 2, 5, 256}) {
        rxf_paths paths = make_paths(count);
        const auto picked = pick(paths, 3 * count);
        for (int path = 0; path < count; path++)
            EXPECT_EQ(picked.count(path), 3U) << path << " of " << count;
    }
}

TEST(Paths, AnArrivalLendsItsPathToOnePacket)
{
    rxf_paths paths = make_paths(64);
    for (const u8 path : {40, 40, 50})
        rxf_paths_reuse(&paths, path);
    EXPECT_EQ(pick(paths, 4), (std::multiset{40, 40, 50, 1}));
}

TEST(Paths, ACongestedPathSitsOutOneTurn)
{
    rxf_paths paths = make_paths(4);
    rxf_paths_reuse(&paths, 2);
    rxf_paths_congested(&paths, 2);
    EXPECT_EQ(pick(paths, 3), (std::multiset{0, 1, 3}));
    EXPECT_EQ(pick(paths, 4), (std::multiset{0, 1, 2, 3}));
}

TEST(Paths, CongestionEverywhereDoesNotBringBackADeadPath)
{
    rxf_paths paths = make_paths(4);
    rxf_paths_lost(&paths, 1);
    for (int i = 0; i < 20; i++) {
        for (const u8 path : {0, 2, 3})
            rxf_paths_congested(&paths, path);
        EXPECT_NE(rxf_paths_pick(&paths, true), 1);
    }
}

TEST(Paths, FailedTrialsThinOutAndAResendIsNeverOne)
{
    rxf_paths paths = make_paths(4);
    rxf_paths_lost(&paths, 1);
    EXPECT_EQ(pick(paths, 100, true).count(1), 0U);
    for (const int gap : {16, 256, 1024, 1024}) {
        EXPECT_EQ(pick(paths, gap - 1).count(1), 0U);
        EXPECT_EQ(rxf_paths_pick(&paths, false), 1);
        EXPECT_EQ(rxf_paths_lost(&paths, 1), RXF_PATH_ON_TRIAL);
    }
}

TEST(Paths, WithNoneToTrustAllAreUsed)
{
    rxf_paths paths = make_paths(4);
    rxf_paths_doubt_all(&paths);
    EXPECT_EQ(pick(paths, 4), (std::multiset{0, 1, 2, 3}));
}

TEST(Paths, NewsOfAPathThatIsGoneIsIgnored)
{
    rxf_paths paths = make_paths(2);
    rxf_paths_reuse(&paths, 200);
    rxf_paths_congested(&paths, 255);
    EXPECT_EQ(rxf_paths_lost(&paths, 2), RXF_PATH_DOUBTED);
    EXPECT_EQ(pick(paths, 4), (std::multiset{0, 0, 1, 1}));
}

TEST(Paths, AReturnedHeaderCountsAgainstItsPath)
{
    Sender sender(1, ms);
    rxf_paths_resize(&sender.state.paths, 2);
    sender.add(Bytes(64));
    const Bytes packet = sender.transmit(ms).value_or(Bytes{});
    sender.receive(returned_header(packet), 2 * ms);
    EXPECT_EQ(pick(sender.state.paths, 2).count(decode(packet).path), 0U);
}

// A sender with a fixed window. Path p takes link p % 4, and feedback is never lost.
class Spraying : public testing::Test {
protected:
    enum class Fault : u8 { none, marks, trims, dead };

    struct Link {
        u64 packet_ns = 350 * us;
        u64 delay_ns = 1 * ms;
        Fault fault = Fault::none;
        u64 free_ns = 0;
        int packets = 0;
    };

    struct Arrival {
        Bytes packet;
        Fault fault;
    };

    static constexpr u64 step = 25 * us;
    static constexpr u64 round_trip = 2350 * us;
    static constexpr u32 payload = 1024;

    Spraying() { rxf_paths_resize(&sender.state.paths, 64); }

    // Returns the share of the living links' capacity that was delivered in order.
    double run(u64 duration)
    {
        double capacity = 0;
        for (Link &link : links) {
            link.packets = 0;
            if (link.fault == Fault::none)
                capacity += static_cast<double>(duration) / static_cast<double>(link.packet_ns);
        }
        receiver.delivered.clear();
        for (const u64 end = now + duration; now < end; now += step) {
            run_receiver();
            run_sender();
        }
        return static_cast<double>(receiver.delivered.size()) / capacity;
    }

    [[nodiscard]] double share_of(size_t link) const
    {
        double all = 0;
        for (const Link &each : links)
            all += each.packets;
        return links.at(link).packets / all;
    }

    u64 now = 1000 * ms;
    u32 window = 32 * (payload + Sender::overhead);
    std::bernoulli_distribution random_loss{0};
    std::array<Link, 4> links;
    Sender sender{1, now};
    Receiver receiver;

private:
    void run_receiver()
    {
        while (!outward.empty() && outward.begin()->first <= now) {
            const Arrival arrival = outward.extract(outward.begin()).mapped();
            if (arrival.fault == Fault::trims)
                homeward.emplace(now + 1 * ms, returned_header(arrival.packet));
            else
                receiver.receive(arrival.packet, now, arrival.fault == Fault::marks);
            if (receiver.owes_feedback(now))
                homeward.emplace(now + 1 * ms, receiver.feedback(now));
        }
        if (receiver.owes_feedback(now))
            homeward.emplace(now + 1 * ms, receiver.feedback(now));
    }

    void run_sender()
    {
        while (!homeward.empty() && homeward.begin()->first <= now)
            sender.receive(homeward.extract(homeward.begin()).mapped(), now);
        if (now >= rxf_sender_deadline_ns(&sender.state))
            sender.expire(now);
        if (sender.state.unsent == sender.state.end)
            sender.add(Bytes(payload));
        if (const auto packet = sender.transmit(now, window))
            forward(*packet);
    }

    void forward(const Bytes &packet)
    {
        Link &link = links.at(decode(packet).path % links.size());
        link.packets++;
        link.free_ns = std::max(link.free_ns, now) + link.packet_ns;
        if (link.fault != Fault::dead && !random_loss(dice))
            outward.emplace(link.free_ns + link.delay_ns, Arrival{packet, link.fault});
    }

    std::mt19937 dice{std::mt19937::default_seed};
    std::multimap<u64, Arrival> outward;
    std::multimap<u64, Bytes> homeward;
};

TEST_F(Spraying, EqualLinksAreFilled)
{
    run(20 * ms);
    EXPECT_GT(run(200 * ms), 0.95);
    EXPECT_LE(sender.resends, 2U);
}

TEST_F(Spraying, ASlowLinkGetsWhatItCanCarry)
{
    links[0].packet_ns *= 3;
    run(50 * ms);
    EXPECT_GT(run(200 * ms), 0.9);
    EXPECT_NEAR(share_of(0), 0.1, 0.02);
}

TEST_F(Spraying, ALongerLinkIsNotTakenForALossyOne)
{
    links[0].delay_ns += 3 * ms;
    run(50 * ms);
    const u32 while_learning = sender.resends;
    run(500 * ms);
    EXPECT_GT(links[0].packets, 100);
    EXPECT_LE(sender.resends - while_learning, 5U);
}

TEST_F(Spraying, RandomLossDoesNotNarrowTheChoice)
{
    random_loss = std::bernoulli_distribution(0.03);
    EXPECT_GT(run(2000 * ms), 0.88);
    for (size_t link = 0; link < links.size(); link++)
        EXPECT_NEAR(share_of(link), 0.25, 0.02);
}

TEST_F(Spraying, AMarkingLinkIsAvoided)
{
    window /= 2;
    links[0].fault = Fault::marks;
    run(200 * ms);
    EXPECT_LT(share_of(0), 0.08);
    EXPECT_EQ(sender.resends, 0U);
}

TEST_F(Spraying, ATrimmingLinkIsAvoidedAndNothingIsThoughtLost)
{
    window /= 2;
    links[0].fault = Fault::trims;
    run(200 * ms);
    EXPECT_LT(share_of(0), 0.08);
    EXPECT_GT(sender.resends, 0U);
    EXPECT_EQ(sender.learned.lost_packets, 0U);
}

TEST_F(Spraying, ADeadLinkIsLeftAtOnceAndFoundWhenItIsBack)
{
    run(50 * ms);
    links[0].fault = Fault::dead;
    run(5 * round_trip);
    EXPECT_GT(run(20 * round_trip), 0.9);
    EXPECT_LE(links[0].packets, 3);
    run(500 * ms);

    const u32 lost_bytes = sender.learned.lost_bytes;
    EXPECT_GT(run(500 * ms), 0.97);
    EXPECT_LT(share_of(0), 0.002);
    EXPECT_GT(links[0].packets, 0);
    EXPECT_EQ(sender.learned.lost_bytes, lost_bytes) << "trials count as congestion";

    links[0].fault = Fault::none;
    run(300 * ms);
    EXPECT_GT(run(100 * ms), 0.95);
}

TEST_F(Spraying, ProbesFindTheOneLinkThatLives)
{
    window = 1;
    run(20 * ms);
    for (size_t living = 0; living < links.size(); living++) {
        for (Link &link : links)
            link.fault = Fault::dead;
        links.at(living).fault = Fault::none;
        rxf_paths_doubt_all(&sender.state.paths);
        rxf_paths_alive(&sender.state.paths, (living + 1) % links.size());
        run(300 * ms);
        EXPECT_GT(receiver.delivered.size(), 40U) << "link " << living;
    }
}

} // namespace
