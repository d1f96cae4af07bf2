// SPDX-License-Identifier: GPL-2.0
// The sender and the receiver, with each packet's fate chosen by the test.
#include <gtest/gtest.h>

#include "ends.hpp"

namespace {

constexpr u32 epoch = U32_MAX - 2;
constexpr u64 one_way = 1 * ms;
constexpr u64 gap = 200 * us;

class Repair : public testing::Test {
protected:
    // Sends `count` new packets, a gap apart, and keeps them in `sent`.
    void send(int count)
    {
        for (int i = 0; i < count; i++) {
            messages.emplace_back(100, static_cast<u8>(messages.size()));
            ASSERT_TRUE(sender.add(messages.back()));
            sent.push_back(next());
            now += gap;
        }
    }

    Bytes next() { return sender.transmit(now).value_or(Bytes{}); }

    // The packet arrives, `late` after it should have, and feedback for it comes back.
    rxf_feedback_verdict round_trip(const Bytes &packet, u64 late = 0, u32 sack_room = 128)
    {
        const u64 arrival = (u64{decode(packet).data.stamp} << RXF_TICK_SHIFT) + one_way + late;
        receiver.receive(packet, arrival);
        now = std::max(now, arrival + one_way);
        return sender.receive(receiver.feedback(arrival, sack_room), now);
    }

    bool run_timer()
    {
        now = rxf_sender_deadline_ns(&sender.state);
        return sender.expire(now);
    }

    static u32 index(const Bytes &packet) { return decode(packet).data.seq - epoch; }

    u64 now = 1000 * ms;
    Sender sender{epoch, now};
    Receiver receiver;
    std::vector<Bytes> messages;
    std::vector<Bytes> sent;
};

TEST_F(Repair, OnlyTheMissingPacketIsResent)
{
    send(5);
    for (const int i : {0, 2, 3, 4})
        round_trip(sent[i]);
    EXPECT_EQ(receiver.delivered.size(), 1U);
    EXPECT_EQ(sender.learned.lost_packets, 1U);

    const Bytes resend = next();
    EXPECT_EQ(index(resend), 1U);
    EXPECT_TRUE(next().empty());
    round_trip(resend);
    EXPECT_EQ(receiver.delivered, messages);
    EXPECT_EQ(rxf_sender_deadline_ns(&sender.state), U64_MAX);
}

TEST_F(Repair, ALostResendIsFoundByALaterPacket)
{
    send(2);
    round_trip(sent[1]);
    EXPECT_EQ(index(next()), 0U);
    now += gap;
    send(1);
    round_trip(sent[2]);
    EXPECT_EQ(index(next()), 0U);
    EXPECT_EQ(sender.state.probes, 0U);
}

TEST_F(Repair, ALostTailIsFoundByAProbe)
{
    send(4);
    round_trip(sent[0]);
    EXPECT_TRUE(next().empty());

    EXPECT_TRUE(run_timer());
    EXPECT_EQ(sender.learned.lost_packets, 0U);
    const Bytes probe = sender.transmit(now, 1).value_or(Bytes{});
    EXPECT_EQ(index(probe), 1U);
    round_trip(probe);
    EXPECT_EQ(index(next()), 2U);
    EXPECT_EQ(index(next()), 3U);
}

TEST_F(Repair, APacketThatAProbeReplacedCountsAsLost)
{
    send(1);
    ASSERT_TRUE(run_timer());
    round_trip(next());
    EXPECT_EQ(sender.learned.probed_bytes, 100 + Sender::overhead);
}

TEST_F(Repair, APacketWhoseFeedbackWasLostDoesNot)
{
    send(1);
    receiver.receive(sent[0], now + one_way);
    ASSERT_TRUE(run_timer());
    round_trip(next());
    EXPECT_EQ(sender.learned.probed_bytes, 0U);
}

TEST_F(Repair, TheTimestampIsOfTheQuickestPacketSinceTheLastFeedback)
{
    const auto transit_ns = [&] {
        rxf_feedback feedback = decode(receiver.feedback(now)).feedback;
        rxf_receiver_timestamp(&receiver.state, &feedback);
        return u64{feedback.timestamp - feedback.echo} << RXF_TICK_SHIFT;
    };

    send(4);
    for (const int i : {0, 1, 2})
        receiver.receive(sent[i], now + (i == 0 ? 0 : 100 * us));
    EXPECT_NEAR(transit_ns(), 2 * gap + 100 * us, 128);
    receiver.receive(sent[3], now + ms);
    EXPECT_NEAR(transit_ns(), gap + ms, 128);
}

TEST_F(Repair, ProbesBackOffToALimit)
{
    send(1);
    std::vector<u64> waits;
    for (int i = 0; i < 4; i++) {
        const u64 before = sender.state.quiet_ns;
        run_timer();
        next();
        waits.push_back((now - before) / ms);
    }
    EXPECT_EQ(waits, (std::vector<u64>{10, 20, 32, 32}));
}

TEST_F(Repair, ReorderingIsLearnedFromOneMistake)
{
    send(2);
    round_trip(sent[1]);
    const Bytes needless = next();
    round_trip(sent[0], 700 * us);
    round_trip(needless);
    ASSERT_EQ(sender.resends, 1U);

    send(2);
    round_trip(sent[3]);
    EXPECT_TRUE(next().empty());
    round_trip(sent[2], 700 * us);
    EXPECT_EQ(sender.resends, 1U);
    EXPECT_EQ(receiver.delivered, messages);
}

TEST_F(Repair, TimeSpentInThePeerIsNotPartOfTheRoundTrip)
{
    send(1);
    const u64 arrival = now - gap + one_way;
    receiver.receive(sent[0], arrival);
    EXPECT_FALSE(receiver.owes_feedback(arrival));
    EXPECT_TRUE(receiver.owes_feedback(arrival + RXF_FEEDBACK_DELAY_NS));

    sender.receive(receiver.feedback(arrival + 5 * ms), arrival + 5 * ms + one_way);
    EXPECT_NEAR(sender.learned.rtt_ns, 2 * one_way, 200);
}

TEST_F(Repair, APauseIsNeitherDelayNorSilence)
{
    send(1);
    now += 50 * ms;
    rxf_sender_paused(&sender.state, now);
    EXPECT_FALSE(sender.expire(now));
    round_trip(sent[0], 50 * ms);
    EXPECT_EQ(sender.learned.rtt_ns, 0U);
    EXPECT_TRUE(rxf_sender_empty(&sender.state));
}

TEST_F(Repair, AReturnedHeaderResendsExactlyThatAttemptOnce)
{
    send(3);
    EXPECT_EQ(sender.receive(returned_header(sent[1]), now), RXF_FEEDBACK_OK);
    const Bytes second = next();
    EXPECT_EQ(index(second), 1U);
    EXPECT_EQ(sender.receive(returned_header(sent[1]), now), RXF_FEEDBACK_STALE);
    EXPECT_TRUE(next().empty());

    EXPECT_EQ(sender.receive(returned_header(second), now), RXF_FEEDBACK_OK);
    EXPECT_EQ(index(next()), 1U);
    EXPECT_EQ(sender.learned.trimmed_bytes, 2 * (100 + Sender::overhead));
    EXPECT_EQ(sender.learned.lost_bytes, 0U);
}

TEST_F(Repair, APartialBitmapAccusesNothingBeyondIt)
{
    send(4);
    for (const int i : {1, 2, 3})
        round_trip(sent[i], 0, 0);
    EXPECT_EQ(index(next()), 0U);
    EXPECT_TRUE(next().empty());
}

TEST_F(Repair, PacketsThatTheReceiverLetGoAreResent)
{
    send(3);
    round_trip(sent[1]);
    round_trip(sent[2]);
    receiver.discard();
    round_trip(next());
    round_trip(next());
    round_trip(next());
    EXPECT_EQ(receiver.delivered, messages);
}

TEST_F(Repair, AReceiverThatLostItsStateIsToldFromOldFeedback)
{
    send(3);
    receiver.receive(sent[0], now);
    const Bytes overtaken = receiver.feedback(now);
    round_trip(sent[1]);
    EXPECT_EQ(sender.receive(overtaken, now), RXF_FEEDBACK_STALE);

    send(1);
    Receiver reloaded;
    reloaded.receive(sent[3], now);
    EXPECT_EQ(sender.receive(reloaded.feedback(now), now), RXF_FEEDBACK_AMNESIA);
}

TEST_F(Repair, AReceiverThatLostItsStateIsNoticedHoweverOldTheEpoch)
{
    for (const u32 packets : {1U << 30, (1U << 31) + 5, U32_MAX - 5000}) {
        // As if that many had been sent and acknowledged.
        sender.restart(epoch, now);
        rxf_sender &state = sender.state;
        state.head = state.unacked = state.unsent = state.end = epoch + packets;
        state.lost_from = state.rack.known = state.end;

        send(1);
        Receiver reloaded;
        reloaded.receive(sent.back(), now);
        EXPECT_EQ(sender.receive(reloaded.feedback(now), now), RXF_FEEDBACK_AMNESIA) << packets;
    }
}

TEST_F(Repair, ANewEpochDropsWhatWasHeldAndShutsOutStragglers)
{
    send(3);
    receiver.receive(sent[1], now);
    const Bytes old_feedback = receiver.feedback(now);

    sender.restart(77, now);
    send(1);
    EXPECT_EQ(receiver.receive(sent[3], now), RXF_ARRIVAL_NEXT);
    EXPECT_EQ(receiver.receive(sent[0], now), std::nullopt);
    EXPECT_EQ(receiver.delivered, std::vector<Bytes>{messages[3]});
    EXPECT_EQ(sender.receive(old_feedback, now), RXF_FEEDBACK_STALE);
}

TEST_F(Repair, FeedbackForWhatWasNeverSentChangesNothing)
{
    send(2);
    receiver.receive(sent[0], now);
    rxf_wire forged = decode(receiver.feedback(now));
    forged.feedback.ack += 2;
    EXPECT_EQ(sender.receive(encode(forged), now), RXF_FEEDBACK_STALE);
    forged.feedback.ack -= 2;
    forged.feedback.echo += 1000000;
    EXPECT_EQ(sender.receive(encode(forged), now), RXF_FEEDBACK_STALE);
    EXPECT_EQ(sender.state.unacked, epoch);
}

TEST_F(Repair, BothEndsStopAtTheWindow)
{
    for (int i = 0; i < RXF_WINDOW_PACKETS; i++)
        ASSERT_TRUE(sender.add(Bytes(16)));
    EXPECT_FALSE(sender.add(Bytes(16)));

    rxf_wire wire = decode(next());
    wire.data.seq = epoch + RXF_WINDOW_PACKETS - 1;
    EXPECT_EQ(receiver.receive(encode(wire), now), RXF_ARRIVAL_HELD);
    EXPECT_EQ(receiver.receive(encode(wire), now), RXF_ARRIVAL_DUPLICATE);
    wire.data.seq++;
    EXPECT_EQ(receiver.receive(encode(wire), now), RXF_ARRIVAL_BEYOND_WINDOW);
}

TEST_F(Repair, MarksAreCountedThoughFeedbackIsLost)
{
    send(3);
    receiver.receive(sent[0], now, true);
    receiver.feedback(now);
    receiver.receive(sent[1], now, true);
    EXPECT_TRUE(receiver.owes_feedback(now));
    round_trip(sent[2]);
    EXPECT_EQ(sender.learned.marks, 2U);
}

TEST_F(Repair, ABigPacketTravelsAsEqualPieces)
{
    const Bytes message(4112, 0x5a);
    sender.add(message, 1448);
    for (int i = 0; i < 3; i++) {
        const Bytes piece = next();
        EXPECT_EQ(piece.size(), RXF_WIRE_DATA_LEN + 1371U);
        receiver.receive(piece, now);
    }
    EXPECT_EQ(receiver.delivered, std::vector<Bytes>{message});
}

} // namespace
