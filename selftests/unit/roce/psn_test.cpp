// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

extern "C" {
#include "rxe_flow/roce/psn.h"
}

namespace {

// Every test starts just below the wrap.
constexpr u32 start = RXF_PSN_MASK - 5;

rxf_roce packet(rxf_roce_kind kind, u32 offset, u8 opcode = RXF_OP_ACK)
{
    return {.psn = rxf_psn_add(start, offset), .opcode = opcode, .kind = static_cast<u8>(kind)};
}

class Requester : public testing::Test {
protected:
    rxf_psn_step issue(u32 offset, u32 read_bytes = 0)
    {
        rxf_roce request = packet(RXF_ROCE_REQUEST, offset);
        request.read_bytes = read_bytes;
        return rxf_requester_issue(&state, &request, mtu);
    }

    void issue_run(u32 from, u32 to)
    {
        for (u32 offset = from; offset < to; offset++)
            ASSERT_EQ(issue(offset), RXF_PSN_NEXT) << offset;
    }

    bool hear(rxf_roce_kind kind, u32 offset)
    {
        const rxf_roce response = packet(kind, offset);
        return rxf_requester_hear(&state, &response, mtu);
    }

    bool may_heed(rxf_roce_kind kind, u32 offset)
    {
        const rxf_roce refusal = packet(kind, offset);
        return rxf_requester_may_heed(&state, &refusal, mtu);
    }

    rxf_requester state{};
    u32 mtu = 1024;
};

TEST_F(Requester, ARetryIsOneRewindAndThenInOrder)
{
    issue_run(0, 20);
    hear(RXF_ROCE_ACK, 2);
    EXPECT_EQ(issue(3), RXF_PSN_REWIND);
    issue_run(4, 19);
    EXPECT_TRUE(rxf_requester_behind(&state));
    issue_run(19, 20);
    EXPECT_FALSE(rxf_requester_behind(&state));
}

TEST_F(Requester, AnAckAheadOfTheRetryIsSalvagedUpToItsFirstRead)
{
    const rxf_roce ack = packet(RXF_ROCE_ACK, 19);
    u32 psn = 0;

    issue_run(0, 20);
    EXPECT_EQ(issue(0), RXF_PSN_RELAPSE);
    EXPECT_FALSE(rxf_requester_salvage(&state, &ack, mtu, &psn));
    EXPECT_EQ(issue(3), RXF_PSN_REWIND);
    issue_run(4, 8);
    rxf_roce read = packet(RXF_ROCE_REQUEST, 8, RXF_OP_READ_REQUEST);
    rxf_requester_issue(&state, &read, mtu);
    issue_run(9, 12);

    EXPECT_FALSE(hear(RXF_ROCE_ACK, 19));
    EXPECT_TRUE(rxf_requester_salvage(&state, &ack, mtu, &psn));
    EXPECT_EQ(psn, rxf_psn_add(start, 7));
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 7));
    EXPECT_FALSE(rxf_requester_salvage(&state, &ack, mtu, &psn));
}

TEST_F(Requester, ASecondRetryMayStartAheadOfTheFirst)
{
    issue_run(0, 20);
    issue(3);
    EXPECT_EQ(issue(15), RXF_PSN_REWIND);
}

TEST_F(Requester, AReadUsesAPsnForEachResponse)
{
    issue(0, 4097);
    EXPECT_EQ(rxf_requester_next(&state, mtu), rxf_psn_add(start, 5));
    EXPECT_EQ(issue(5, 1 << 20), RXF_PSN_NEXT);
    hear(RXF_ROCE_RESULT, 899);
    EXPECT_EQ(issue(900, 129 * 1024), RXF_PSN_REWIND);
    EXPECT_EQ(issue(1029), RXF_PSN_NEXT);
}

TEST_F(Requester, AnySpanIsBelievedWhileTheMtuIsUnknown)
{
    mtu = 0;
    issue(0, 65536);
    EXPECT_EQ(issue(16, 65536), RXF_PSN_NEXT);
    EXPECT_EQ(issue(16 + 256), RXF_PSN_NEXT);
}

TEST_F(Requester, APsnThatNoRetryCouldHaveIsANewConnection)
{
    issue_run(0, 1000);
    EXPECT_EQ(issue(1001), RXF_PSN_JUMP);
    EXPECT_EQ(issue(0), RXF_PSN_JUMP);
    EXPECT_EQ(issue(1), RXF_PSN_NEXT);
}

TEST_F(Requester, GoingBackToTheStartOrPastAnAckMayBeANewConnection)
{
    issue_run(0, 20);
    EXPECT_EQ(issue(0), RXF_PSN_RELAPSE);
    EXPECT_EQ(issue(0), RXF_PSN_REWIND);
    issue_run(1, 20);
    hear(RXF_ROCE_ACK, 9);
    EXPECT_EQ(issue(0), RXF_PSN_RELAPSE);
    EXPECT_EQ(issue(0), RXF_PSN_REWIND);
}

TEST_F(Requester, AnAnswerToWhatWasNeverAskedIsKeptFromRxe)
{
    issue_run(0, 4);
    EXPECT_FALSE(hear(RXF_ROCE_ACK, 4));
    EXPECT_FALSE(hear(RXF_ROCE_RESULT, 5000));
    EXPECT_TRUE(hear(RXF_ROCE_NAK, 4));
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 3));
}

TEST_F(Requester, IsFullWhenRxeWouldWait)
{
    issue_run(0, RXF_RXE_PSN_WINDOW);
    EXPECT_FALSE(rxf_requester_full(&state, mtu));
    issue(RXF_RXE_PSN_WINDOW);
    EXPECT_TRUE(rxf_requester_full(&state, mtu));
    hear(RXF_ROCE_ACK, 0);
    EXPECT_FALSE(rxf_requester_full(&state, mtu));
}

TEST_F(Requester, RemembersWhyRxeWillGoBack)
{
    issue_run(0, 4);
    EXPECT_EQ(state.cause, RXF_CAUSE_TIMEOUT);
    hear(RXF_ROCE_NAK, 1);
    EXPECT_EQ(state.cause, RXF_CAUSE_NAK);
    hear(RXF_ROCE_RNR_NAK, 2);
    EXPECT_EQ(state.cause, RXF_CAUSE_RNR);
    EXPECT_EQ(issue(1), RXF_PSN_REWIND);
}

TEST_F(Requester, HeedsOnlyARefusalOfWhatIsOutstanding)
{
    EXPECT_FALSE(may_heed(RXF_ROCE_NAK, 0));
    issue_run(0, 20);
    hear(RXF_ROCE_ACK, 4);
    for (const rxf_roce_kind kind : {RXF_ROCE_NAK, RXF_ROCE_RNR_NAK}) {
        EXPECT_FALSE(may_heed(kind, 4));
        EXPECT_TRUE(may_heed(kind, 5));
        EXPECT_TRUE(may_heed(kind, 19));
        EXPECT_FALSE(may_heed(kind, 20));
    }
}

TEST_F(Requester, HeedsASecondNakOnlyAfterProgress)
{
    issue_run(0, 20);
    hear(RXF_ROCE_NAK, 5);
    issue(5);
    issue_run(6, 20);
    EXPECT_FALSE(may_heed(RXF_ROCE_NAK, 5));
    EXPECT_TRUE(may_heed(RXF_ROCE_RNR_NAK, 5));
    EXPECT_TRUE(may_heed(RXF_ROCE_NAK, 6));

    hear(RXF_ROCE_ACK, 7);
    hear(RXF_ROCE_RNR_NAK, 8);
    issue(8);
    EXPECT_TRUE(may_heed(RXF_ROCE_NAK, 8));
}

TEST_F(Requester, AnOldAckIsKeptOutOfARead)
{
    issue(0);
    issue(1, 8192);
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 0));
    EXPECT_TRUE(hear(RXF_ROCE_RESULT, 1));
    EXPECT_FALSE(hear(RXF_ROCE_ACK, 0));
    EXPECT_TRUE(hear(RXF_ROCE_NAK, 0));

    issue(9);
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 9));
}

TEST_F(Requester, AnOldAckIsKeptOutOfAReadThatALaterOneOvertook)
{
    issue(0);
    issue(1, 2048);
    issue(3);
    hear(RXF_ROCE_RESULT, 1);
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 3));
    EXPECT_FALSE(hear(RXF_ROCE_ACK, 0));
    EXPECT_EQ(issue(2, 1024), RXF_PSN_RELAPSE);
    EXPECT_FALSE(hear(RXF_ROCE_ACK, 0));
}

TEST_F(Requester, AMissingResultDrawsOneRetry)
{
    const auto may_miss = [&](u32 offset) {
        return rxf_requester_may_miss(&state, rxf_psn_add(start, offset), mtu);
    };

    EXPECT_FALSE(may_miss(0));
    issue(0, 2048);
    issue(2, 2048);
    EXPECT_TRUE(may_miss(0));

    issue(0, 2048);
    EXPECT_FALSE(may_miss(0));
    EXPECT_TRUE(may_miss(1));
    EXPECT_FALSE(may_miss(2));
}

TEST_F(Requester, AReadOfLongAgoHoldsBackNoAck)
{
    issue(0, 1024);
    hear(RXF_ROCE_RESULT, 0);
    for (u32 offset = 1; offset < RXF_PSN_MASK; offset += 64) {
        issue(offset, 64 * mtu);
        ASSERT_TRUE(hear(RXF_ROCE_ACK, offset)) << offset;
    }
}

TEST_F(Requester, AnAckDoesNotRunAheadOfARetry)
{
    issue_run(0, 16);
    issue(0);
    EXPECT_FALSE(hear(RXF_ROCE_ACK, 15));
    issue_run(1, 16);
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 15));
}

TEST_F(Requester, APlainAckNeverAnswersAnAtomic)
{
    issue(0);
    const rxf_roce atomic = packet(RXF_ROCE_REQUEST, 1, RXF_OP_FETCH_ADD);
    rxf_requester_issue(&state, &atomic, mtu);
    EXPECT_FALSE(hear(RXF_ROCE_ACK, 1));
    EXPECT_TRUE(hear(RXF_ROCE_RESULT, 1));

    issue_run(2, 258);
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 257));
}

TEST_F(Requester, AnEarlierConnectionsReadHoldsBackNoAck)
{
    issue(0);
    issue(1, 8192);
    hear(RXF_ROCE_RESULT, 8);
    issue_run(9, 12);
    issue(0);
    issue_run(1, 12);
    EXPECT_TRUE(hear(RXF_ROCE_ACK, 0));
}

// Two SENDs of four packets, and an atomic between them.
class ShiftedRetry : public Requester {
protected:
    void round(u32 from)
    {
        constexpr u8 opcodes[] = {RXF_OP_SEND_FIRST,  RXF_OP_SEND_MIDDLE, RXF_OP_SEND_MIDDLE,
                                  RXF_OP_SEND_LAST,   RXF_OP_FETCH_ADD,   RXF_OP_SEND_FIRST,
                                  RXF_OP_SEND_MIDDLE, RXF_OP_SEND_MIDDLE, RXF_OP_SEND_LAST};
        for (u32 offset = from; offset < std::size(opcodes); offset++) {
            const rxf_roce request = packet(RXF_ROCE_REQUEST, offset, opcodes[offset]);
            rxf_requester_issue(&state, &request, mtu);
        }
    }

    static rxf_roce empty(u32 offset, u8 opcode = RXF_OP_SEND_ONLY)
    {
        rxf_roce request = packet(RXF_ROCE_REQUEST, offset, opcode);
        request.empty = true;
        return request;
    }

    bool shifted(const rxf_roce &request) { return rxf_requester_is_shifted(&state, &request); }
};

TEST_F(ShiftedRetry, BeginsWithAnEmptyMessageBehindOneThatWasRetried)
{
    round(0);
    EXPECT_FALSE(shifted(empty(4)));
    round(0);
    EXPECT_TRUE(shifted(empty(4)));
    EXPECT_FALSE(shifted(packet(RXF_ROCE_REQUEST, 4, RXF_OP_FETCH_ADD)));
    EXPECT_FALSE(shifted(empty(5)));
    round(3);
    EXPECT_FALSE(shifted(empty(4)));
}

TEST_F(ShiftedRetry, IsNeitherANewMessageNorANewConnection)
{
    round(0);
    round(0);
    EXPECT_FALSE(shifted(empty(9)));
    EXPECT_FALSE(shifted(empty(0)));
    EXPECT_FALSE(shifted(empty(4 + RXF_PSN_HISTORY)));
    EXPECT_FALSE(shifted(empty(4 - RXF_PSN_HISTORY)));
}

TEST_F(ShiftedRetry, IsToldFromTheRetryOfAnEmptyMessage)
{
    const rxf_roce notice = empty(9, RXF_OP_WRITE_ONLY_IMM);
    for (int rounds = 0; rounds < 2; rounds++) {
        round(0);
        rxf_requester_issue(&state, &notice, mtu);
    }
    EXPECT_FALSE(shifted(notice));
    EXPECT_TRUE(shifted(empty(9)));
}

class Responder : public testing::Test {
protected:
    rxf_psn_step issue(rxf_roce_kind kind, u32 offset, u8 opcode = RXF_OP_ACK)
    {
        const rxf_roce response = packet(kind, offset, opcode);
        return rxf_responder_issue(&state, &response);
    }

    rxf_responder state{};
};

TEST_F(Responder, AReadIsExecutedOnlyAtItsEnd)
{
    issue(RXF_ROCE_ACK, 3);
    issue(RXF_ROCE_RESULT, 4, RXF_OP_READ_FIRST);
    issue(RXF_ROCE_RESULT, 5, RXF_OP_READ_MIDDLE);
    EXPECT_EQ(state.executed_psn, rxf_psn_add(start, 4));
    issue(RXF_ROCE_RESULT, 6, RXF_OP_READ_LAST);
    EXPECT_EQ(state.executed_psn, rxf_psn_add(start, 7));
}

TEST_F(Responder, AReplayRewindsOnceAndUndoesNothing)
{
    issue(RXF_ROCE_RESULT, 4, RXF_OP_READ_ONLY);
    issue(RXF_ROCE_RESULT, 5, RXF_OP_READ_ONLY);
    issue(RXF_ROCE_RESULT, 6, RXF_OP_READ_ONLY);
    EXPECT_EQ(issue(RXF_ROCE_RESULT, 4, RXF_OP_READ_ONLY), RXF_PSN_REWIND);
    EXPECT_EQ(issue(RXF_ROCE_RESULT, 5, RXF_OP_READ_ONLY), RXF_PSN_NEXT);
    EXPECT_EQ(state.executed_psn, rxf_psn_add(start, 7));
    EXPECT_EQ(state.top_psn, rxf_psn_add(start, 6));
}

TEST_F(Responder, NeitherANakNorARepeatedAckIsAReplay)
{
    EXPECT_EQ(issue(RXF_ROCE_NAK, 4), RXF_PSN_NEXT);
    EXPECT_EQ(state.executed_psn, rxf_psn_add(start, 4));
    EXPECT_EQ(issue(RXF_ROCE_RESULT, 4, RXF_OP_READ_ONLY), RXF_PSN_NEXT);
    EXPECT_EQ(issue(RXF_ROCE_ACK, 5), RXF_PSN_NEXT);
    EXPECT_EQ(issue(RXF_ROCE_ACK, 5), RXF_PSN_NEXT);
}

TEST_F(Responder, AnAckGoesBackOnlyToRepeatTheLast)
{
    issue(RXF_ROCE_ACK, 3);
    issue(RXF_ROCE_RESULT, 4, RXF_OP_READ_ONLY);
    EXPECT_EQ(issue(RXF_ROCE_ACK, 3), RXF_PSN_REWIND);
    EXPECT_EQ(issue(RXF_ROCE_ACK, 2), RXF_PSN_JUMP);
}

TEST_F(Responder, AnAckBehindNothingButReadsIsANewConnections)
{
    issue(RXF_ROCE_RESULT, 4, RXF_OP_READ_ONLY);
    EXPECT_EQ(issue(RXF_ROCE_ACK, 0), RXF_PSN_JUMP);
}

} // namespace
