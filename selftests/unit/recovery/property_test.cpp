// SPDX-License-Identifier: GPL-2.0
// Whatever the channel does, every message arrives once, whole and in order.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "ends.hpp"

namespace {

struct Faults {
    double loss = 0;
    double duplication = 0;
    double corruption = 0;
    double trimming = 0;
    double lateness = 0; // the part of the packets that take up to `late` longer
    u64 late = 0;
    u32 sack_room = RXF_SACK_MAX_LEN;
};

class Transfer {
public:
    static constexpr size_t message_count = 1500;

    Transfer(unsigned seed, const Faults &faults)
        : random(seed), faults(faults), window(2000 + random() % 200000),
          sender(U32_MAX - random() % message_count, now)
    {
        for (size_t i = 0; i < message_count; i++) {
            Bytes message(16 + 4 * (random() % 200), static_cast<u8>(random()));
            put_unaligned_be32(i, message.data());
            messages.push_back(message);
        }
    }

    void run()
    {
        const u64 deadline = now + 600'000 * ms;
        while (added < messages.size() || !rxf_sender_empty(&sender.state)) {
            send();
            now = std::max(now, next_event());
            ASSERT_LT(now, deadline) << "no progress";
            arrive();
            probes += sender.expire(now) ? 1 : 0;
            check_scoreboard();
        }
        EXPECT_EQ(receiver.delivered, messages);
        EXPECT_EQ(sender.state.inflight_bytes, 0U);
    }

    std::mt19937 random;
    Faults faults;
    // The stamps on the wire wrap during the run, as do the sequence numbers.
    u64 now = (u64{1} << (32 + RXF_TICK_SHIFT)) - 20 * ms;
    u32 window;
    Sender sender;
    Receiver receiver;
    std::vector<Bytes> messages;
    u32 dropped = 0;
    u32 trimmed = 0;
    u32 probes = 0;

private:
    enum class Way { data, stump, back };

    bool chance(double share) { return std::bernoulli_distribution(share)(random); }

    void carry(Way way, Bytes packet)
    {
        if (chance(faults.loss)) {
            dropped += way == Way::data ? 1 : 0;
            return;
        }
        // The UDP checksum guards the payload, so only the header's own check is at stake here.
        if (chance(faults.corruption))
            packet[random() % (way == Way::data ? RXF_WIRE_DATA_LEN : packet.size())] ^=
                1 << random() % 8;
        if (way == Way::data && chance(faults.trimming)) {
            trimmed++;
            way = Way::stump;
            packet = returned_header(packet);
        }
        do {
            const u64 late = chance(faults.lateness) ? random() % faults.late : 0;
            channel.emplace(now + 1 * ms + late, std::pair(way, packet));
        } while (chance(faults.duplication));
    }

    void send()
    {
        while (added < messages.size() && sender.state.unsent == sender.state.end &&
               sender.add(messages[added], 300))
            added++;
        if (now < line_free)
            return;
        if (const auto packet = sender.transmit(now, window)) {
            carry(Way::data, *packet);
            line_free = now + 20 * us;
        }
    }

    [[nodiscard]] u64 next_event() const
    {
        u64 next = rxf_sender_deadline_ns(&sender.state);
        if (line_free > now)
            next = std::min(next, line_free);
        if (!channel.empty())
            next = std::min(next, channel.begin()->first);
        if (receiver.state.feedback_ns != 0)
            next = std::min(next, receiver.state.feedback_ns);
        return next;
    }

    void arrive()
    {
        if (!channel.empty() && channel.begin()->first <= now) {
            const auto [way, packet] = channel.extract(channel.begin()).mapped();
            if (way == Way::data)
                receiver.receive(packet, now);
            else if (way == Way::stump)
                carry(Way::back, packet);
            else
                ASSERT_NE(sender.receive(packet, now), RXF_FEEDBACK_AMNESIA);
        }
        if (receiver.owes_feedback(now))
            carry(Way::back, receiver.feedback(now, faults.sack_room));
    }

    void check_scoreboard() const
    {
        const rxf_sender &state = sender.state;
        u32 inflight = 0;
        u32 lost = 0;
        for (u32 seq = state.unacked; seq != state.unsent; seq++) {
            const rxf_slot &slot = *rxf_sender_slot(&state, seq);
            inflight += slot.state == RXF_SLOT_INFLIGHT ? slot.len + Sender::overhead : 0;
            lost += slot.state == RXF_SLOT_LOST ? 1 : 0;
        }
        ASSERT_EQ(state.inflight_bytes, inflight);
        ASSERT_EQ(state.lost, lost);
    }

    std::multimap<u64, std::pair<Way, Bytes>> channel;
    size_t added = 0;
    u64 line_free = 0;
};

class Property : public testing::TestWithParam<unsigned> {};

TEST_P(Property, EveryFaultAtOnce)
{
    const double scale = (GetParam() % 4 + 1) / 4.0;
    Transfer transfer(GetParam(), {.loss = 0.2 * scale,
                                   .duplication = 0.1 * scale,
                                   .corruption = 0.05 * scale,
                                   .lateness = 0.3 * scale,
                                   .late = 8 * ms,
                                   .sack_room = GetParam() % 3 == 0 ? 2U : 128U});
    transfer.run();
    EXPECT_LT(transfer.sender.state.end, transfer.sender.state.epoch) << "no wrap";
}

TEST_P(Property, LossCostsLittleMoreThanWhatWasLost)
{
    Transfer transfer(GetParam(), {.loss = 0.05});
    transfer.run();
    EXPECT_GE(transfer.sender.resends, transfer.dropped);
    EXPECT_LE(transfer.sender.resends, transfer.dropped + transfer.probes);
}

TEST_P(Property, ReorderingCostsFewResends)
{
    Transfer transfer(GetParam(), {.lateness = 0.5, .late = 500 * us});
    transfer.run();
    EXPECT_LT(transfer.sender.resends, Transfer::message_count / 50);
}

TEST_P(Property, TrimsAreRepairedWithNoBitmapAndNoTimer)
{
    Transfer transfer(GetParam(), {.trimming = 0.1, .sack_room = 0});
    transfer.run();
    EXPECT_EQ(transfer.sender.resends, transfer.trimmed);
    EXPECT_EQ(transfer.sender.learned.lost_packets, 0U);
    EXPECT_EQ(transfer.probes, 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, testing::Range(1U, 13U));

} // namespace
