// SPDX-License-Identifier: GPL-2.0
// The requester, with each response chosen by the test. PSNs count from one just before the wrap.
#include <gtest/gtest.h>

#include <vector>

#include "local_qp.hpp"

namespace {

constexpr u32 mtu = 1024;
constexpr u64 tick = NSEC_PER_MSEC;
constexpr u8 rnr_nak = RXF_SYNDROME_RNR_NAK | 14; // 1.28 ms
constexpr u8 access_nak = RXF_SYNDROME_NAK | 2;
constexpr unsigned deliver = RXF_RESPONSE_DELIVER, loss = RXF_RESPONSE_LOSS, rnr = RXF_RESPONSE_RNR;

using Offsets = std::vector<s32>;

class Requester : public testing::Test {
protected:
    void write(int packets)
    {
        for (int i = 0; i < packets; i++)
            ASSERT_TRUE(qp.issue(RXF_OP_WRITE_ONLY));
    }

    void read(u32 packets) { ASSERT_TRUE(qp.issue(RXF_OP_READ_REQUEST, packets * mtu)); }

    // Sends all that may be sent.
    Offsets flush()
    {
        Offsets offsets;
        while (const auto request = qp.transmit())
            offsets.push_back(qp.offset(request->psn));
        return offsets;
    }

    unsigned respond(u8 opcode, u32 offset, u32 len = mtu, u8 syndrome = RXF_SYNDROME_ACK)
    {
        seen = {qp.psn(offset), len, opcode, syndrome};
        return qp.receive(seen);
    }

    unsigned ack(u32 offset, u8 syndrome = RXF_SYNDROME_ACK)
    {
        return respond(RXF_OP_ACK, offset, 0, syndrome);
    }

    void answer_up_to(u32 end)
    {
        while (qp.answered < end) {
            seen = qp.due_result().value();
            ASSERT_EQ(qp.receive(seen), deliver);
        }
    }

    // How many timeouts the QP survives, up to 20.
    int retries()
    {
        int count = 0;
        while (count < 20 && qp.time_out())
            count++;
        return count;
    }

    rc::LocalQp qp{{mtu, tick, 4, 14, 2, 2}, RXF_PSN_MASK - 1};
    rxf_requester &state = qp.state;
    rxf_response seen{};
};

TEST_F(Requester, AProbeIsOnePacketUntilThereIsProgress)
{
    write(4);
    flush();
    for (int i = 0; i < 2; i++) {
        qp.time_out(true);
        EXPECT_EQ(flush(), Offsets{0});
    }
    EXPECT_EQ(ack(0), deliver);
    EXPECT_EQ(flush(), (Offsets{1, 2, 3}));
}

TEST_F(Requester, OnlyAnAckOfSomethingOutstandingReachesRxe)
{
    write(4);
    EXPECT_EQ(flush(), (Offsets{0, 1, 2, 3}));
    write(1);
    EXPECT_EQ(ack(4), 0U);
    EXPECT_EQ(ack(2), deliver);
    EXPECT_EQ(ack(2), 0U);
    EXPECT_EQ(ack(0, access_nak), 0U);
    EXPECT_EQ(ack(3, 0x40), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_ONLY, 3), 0U);
    EXPECT_EQ(qp.answered, 3U);
}

TEST_F(Requester, ARequestOutOfSequenceIsRefused)
{
    write(1);
    rxf_request stray = {nullptr, qp.psn(2), RXF_OP_WRITE_ONLY};
    EXPECT_FALSE(rxf_requester_add(&state, &stray, qp.now));
}

TEST_F(Requester, ASequenceNakBecomesAnAckAndOneRetry)
{
    write(4);
    flush();
    EXPECT_EQ(ack(2, RXF_SYNDROME_SEQUENCE), deliver | loss);
    EXPECT_EQ(seen.psn, qp.psn(1));
    EXPECT_EQ(flush(), (Offsets{2, 3}));
    EXPECT_EQ(ack(2, RXF_SYNDROME_SEQUENCE), 0U);
    EXPECT_EQ(ack(3, RXF_SYNDROME_SEQUENCE), deliver | loss);
    EXPECT_EQ(ack(4, RXF_SYNDROME_SEQUENCE), deliver);
    EXPECT_TRUE(qp.is_idle());
}

TEST_F(Requester, AnAckThatOvertakesARetryShortensIt)
{
    write(4);
    flush();
    qp.time_out();
    EXPECT_EQ(ack(2), deliver);
    EXPECT_EQ(flush(), Offsets{3});
}

TEST_F(Requester, AnAckStopsShortOfAMissingResult)
{
    write(1);
    qp.issue(RXF_OP_FETCH_ADD);
    write(2);
    flush();
    EXPECT_EQ(ack(2), deliver | loss);
    EXPECT_EQ(seen.psn, qp.psn(0));
    EXPECT_EQ(ack(3), 0U);
    EXPECT_EQ(flush(), (Offsets{1, 2, 3}));
}

TEST_F(Requester, OnlyMoreAcksThanRepeatedWritesShowThatAResultIsLostAgain)
{
    write(2);
    read(1);
    write(1);
    flush();
    qp.time_out();
    flush();
    EXPECT_EQ(ack(3), deliver);
    EXPECT_EQ(ack(3), 0U);
    EXPECT_EQ(ack(3), loss);
}

TEST_F(Requester, AResultMustFitItsRequest)
{
    read(2);
    qp.issue(RXF_OP_FETCH_ADD);
    flush();
    EXPECT_EQ(respond(RXF_OP_READ_MIDDLE, 0), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_ONLY, 0), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_FIRST, 0, mtu - 4), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_FIRST, 0, mtu, access_nak), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_FIRST, 0), deliver);
    EXPECT_EQ(respond(RXF_OP_ATOMIC_ACK, 1), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_LAST, 1), deliver);
    EXPECT_EQ(respond(RXF_OP_READ_ONLY, 2, 8), 0U);
    EXPECT_EQ(respond(RXF_OP_ATOMIC_ACK, 2, 4), 0U);
    EXPECT_EQ(respond(RXF_OP_ATOMIC_ACK, 2, 8), deliver);
}

TEST_F(Requester, AReadResumesAtItsGapAndRxeSeesNoRestart)
{
    read(4);
    flush();
    answer_up_to(1);
    EXPECT_EQ(respond(RXF_OP_READ_MIDDLE, 2), 0U);
    EXPECT_EQ(respond(RXF_OP_READ_LAST, 3), loss);
    EXPECT_EQ(qp.transmit(), (rc::Request{qp.psn(1), RXF_OP_READ_REQUEST, 3 * mtu, true}));
    EXPECT_EQ(respond(RXF_OP_READ_FIRST, 1), deliver);
    EXPECT_EQ(seen.opcode, RXF_OP_READ_MIDDLE);
    answer_up_to(3);
    EXPECT_EQ(respond(RXF_OP_READ_ONLY, 3), deliver);
    EXPECT_EQ(seen.opcode, RXF_OP_READ_LAST);
}

TEST_F(Requester, ALargeReadIsAskedForInChunksAsItsResponsesCome)
{
    read(1000);
    EXPECT_EQ(flush(), (Offsets{0, 2, 258}));
    answer_up_to(1);
    EXPECT_EQ(flush(), Offsets{});
    answer_up_to(2);
    EXPECT_EQ(flush(), Offsets{514});
    answer_up_to(100);
    qp.time_out();
    EXPECT_EQ(flush(), (Offsets{100, 258, 514}));
}

TEST_F(Requester, WithRoomForOneResultTheChunksAreLonger)
{
    state.attr.depth = 1;
    read(1000);
    EXPECT_EQ(flush(), Offsets{0});
    answer_up_to(2);
    EXPECT_EQ(qp.transmit(), (rc::Request{0, RXF_OP_READ_REQUEST, 512 * mtu, true}));
    EXPECT_EQ(flush(), Offsets{});
}

TEST_F(Requester, AReadOfOneChunksLengthIsNeverCut)
{
    read(RXF_READ_CHUNK_PSNS);
    EXPECT_EQ(flush(), Offsets{0});
}

TEST_F(Requester, TheLongestReadFillsRxesWindow)
{
    state.attr.mtu = RXF_MIN_MTU;
    ASSERT_TRUE(qp.issue(RXF_OP_READ_REQUEST, 1U << 31));
    EXPECT_TRUE(rxf_requester_is_full(&state));
}

TEST_F(Requester, AnRnrNakHoldsEverythingBackUntilItsTime)
{
    state.attr.rnr_retry = RXF_RETRY_FOR_EVER;
    write(3);
    flush();
    EXPECT_EQ(ack(1, rnr_nak), deliver | rnr);
    for (int i = 0; i < 300; i++) {
        qp.now += 2 * tick - 1;
        ASSERT_EQ(ack(1, RXF_SYNDROME_SEQUENCE), 0U);
        ASSERT_EQ(ack(1, rnr_nak), 0U);
        ASSERT_EQ(flush(), Offsets{});
        qp.now++;
        ASSERT_EQ(flush(), (Offsets{1, 2}));
        ASSERT_EQ(ack(1, rnr_nak), rnr);
    }
}

TEST_F(Requester, RnrWaitsAreTheStandards)
{
    state.attr.rnr_retry = RXF_RETRY_FOR_EVER;
    state.attr.tick_ns = NSEC_PER_USEC;
    write(1);
    for (const auto &[code, us] :
         {std::pair(2, 20), {3, 30}, {12, 640}, {31, 491520}, {0, 655360}}) {
        flush();
        ack(0, RXF_SYNDROME_RNR_NAK | code);
        EXPECT_EQ(state.resume_ns - qp.now, u64(us) * NSEC_PER_USEC) << code;
        qp.now = state.resume_ns;
    }
}

TEST_F(Requester, RnrRetriesRunOutUnlessThereIsProgress)
{
    write(2);
    for (const auto &[offset, verdict] :
         {std::pair(0, rnr), {0, rnr}, {1, deliver | rnr}, {1, rnr}, {1, deliver}}) {
        qp.now = std::max(qp.now, state.resume_ns);
        flush();
        EXPECT_EQ(ack(offset, rnr_nak), verdict);
    }
    EXPECT_TRUE(state.failed);
    EXPECT_EQ(seen.syndrome, rnr_nak);
    EXPECT_FALSE(qp.issue(RXF_OP_WRITE_ONLY));
}

TEST_F(Requester, EmptyRequestsAndOthersAreNeverOutTogetherWithARead)
{
    read(0);
    read(0);
    write(1);
    read(1);
    read(0);
    EXPECT_EQ(flush(), (Offsets{0, 1}));
    answer_up_to(2);
    EXPECT_EQ(flush(), (Offsets{2, 3}));
    answer_up_to(4);
    EXPECT_EQ(flush(), (Offsets{4}));
}

TEST_F(Requester, AFatalNakReachesRxeAsItCame)
{
    write(3);
    flush();
    EXPECT_EQ(ack(1, access_nak), deliver);
    EXPECT_EQ(seen.psn, qp.psn(1));
    EXPECT_TRUE(state.failed);
}

TEST_F(Requester, AFatalNakNeverStandsInForAReadsNextResponse)
{
    read(4);
    flush();
    answer_up_to(2);
    EXPECT_EQ(ack(2, access_nak), deliver);
    EXPECT_EQ(seen.psn, qp.psn(3));
}

TEST_F(Requester, AFatalNakOfAnAnsweredChunkGetsAPsnThatRxeHeeds)
{
    read(1000);
    flush();
    answer_up_to(2);
    EXPECT_EQ(ack(0, access_nak), deliver);
    EXPECT_EQ(seen.psn, qp.psn(2));
}

TEST_F(Requester, AFatalNakBehindALostResultAborts)
{
    read(4);
    write(1);
    flush();
    EXPECT_EQ(rxf_requester_failure_psn(&state), qp.psn(4));
    EXPECT_EQ(ack(4, access_nak), unsigned{RXF_RESPONSE_ABORT});
}

TEST_F(Requester, TheTimeoutIsNeverShorterThanRxes)
{
    EXPECT_EQ(rxf_requester_timeout_ns(&state), (4096U << 14) + tick);
    state.attr.timeout = 1;
    EXPECT_EQ(rxf_requester_timeout_ns(&state), 2 * tick);
    state.attr.timeout = 31;
    EXPECT_EQ(rxf_requester_timeout_ns(&state), (u64{4096} << 31) + tick);
}

TEST_F(Requester, ProgressRestoresTheRetriesOfWhichThereIsOneMore)
{
    write(2);
    flush();
    qp.time_out();
    qp.time_out();
    ack(0);
    EXPECT_EQ(rxf_requester_failure_psn(&state), qp.psn(1));
    EXPECT_EQ(retries(), state.attr.retry_cnt + 1);
}

TEST_F(Requester, NoTimeoutOrSevenRetriesMeansForEver)
{
    write(1);
    state.attr.timeout = 0;
    EXPECT_EQ(retries(), 20);
    state.attr.timeout = 14;
    state.attr.retry_cnt = RXF_RETRY_FOR_EVER;
    EXPECT_EQ(retries(), 20);
}

TEST_F(Requester, ATimeoutSoonAfterAPostSpendsNoRetry)
{
    write(1);
    flush();
    qp.now++;
    write(1);
    EXPECT_EQ(retries(), state.attr.retry_cnt + 2);
}

TEST_F(Requester, RetriesAreRenewedOnlyOnce)
{
    write(1);
    for (int i = 0; i < 2; i++) {
        qp.time_out();
        rxf_requester_renew(&state);
    }
    EXPECT_EQ(retries(), state.attr.retry_cnt);
}

TEST_F(Requester, TheTimerDoesNotCountWhatTheModuleAdds)
{
    const u64 start = qp.now;
    write(2);
    rxf_requester_excuse(&state, 0, 0, true, start + 10);
    EXPECT_EQ(state.quiet_ns, start + 10);

    // Once an answer is owed, neither pacing nor sending more restarts it.
    qp.now = start + 20;
    qp.transmit();
    rxf_requester_excuse(&state, 0, 0, true, start + 30);
    qp.now = start + 40;
    qp.transmit();
    EXPECT_EQ(state.quiet_ns, start + 20);

    rxf_requester_excuse(&state, start + 50, 5, false, start + 100);
    EXPECT_EQ(state.quiet_ns, start + 55);
    rxf_requester_excuse(&state, 0, 1000, false, start + 100);
    EXPECT_EQ(state.quiet_ns, start + 100);
}

} // namespace
