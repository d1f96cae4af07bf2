// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include "qp.hpp"

namespace engine {
namespace {

class EngineRequester : public testing::Test {
protected:
    void post(rxn_work work, u32 len, u32 flags = 0)
    {
        qp.post(Work(work, {{0, len, key}}, 0x100, flags));
    }

    std::vector<u32> psns()
    {
        std::vector<u32> psns;
        for (const Packet &packet : qp.requests())
            psns.push_back(packet.psn);
        return psns;
    }

    // The time from the last sign of the peer until the retries are spent.
    u64 patience_ns()
    {
        const u64 start_ns = qp.now_ns;
        do {
            qp.now_ns += rxf_ack_timeout_ns(qp.attr.timeout, 0);
        } while (!rxn_requester_expire(&qp.requester, qp.now_ns));
        return qp.now_ns - start_ns;
    }

    rxn_qp qp;
};

TEST_F(EngineRequester, AnAckNeverCompletesAReadOrAnAtomic)
{
    post(RXN_WR_WRITE, 8);
    post(RXN_WR_READ, 8);
    post(RXN_WR_FETCH_ADD, 8);
    qp.requests();

    EXPECT_EQ(qp.receive(acknowledgement(2)), RXN_LOSS);
    EXPECT_EQ(qp.sent.size(), 1U);
    EXPECT_EQ(psns(), (std::vector<u32>{1, 2}));
}

TEST_F(EngineRequester, AnAckThatRunsAheadOfARetryEndsIt)
{
    post(RXN_WR_WRITE, 4096);
    qp.requests();
    rxn_requester_rewind(&qp.requester, false, qp.now_ns);
    qp.next_request();

    qp.receive(acknowledgement(2));
    EXPECT_EQ(psns(), (std::vector<u32>{3}));
}

TEST_F(EngineRequester, AnAckOfWhatWasNeverSentIsIgnored)
{
    post(RXN_WR_WRITE, 2048);
    qp.next_request();
    EXPECT_EQ(qp.receive(acknowledgement(1)), RXN_OBSOLETE);
    EXPECT_TRUE(qp.sent.empty());
}

TEST_F(EngineRequester, AFencedRequestWaitsForResultsAndIsRetriedAmongLaterOnes)
{
    post(RXN_WR_READ, 8);
    post(RXN_WR_WRITE, 8, RXN_FENCE);
    post(RXN_WR_READ, 8);
    EXPECT_EQ(psns(), (std::vector<u32>{0}));
    qp.receive(Packet(RXF_OP_READ_ONLY, 0, 8));
    EXPECT_EQ(psns(), (std::vector<u32>{1, 2}));

    qp.receive(acknowledgement(1, RXF_SYNDROME_SEQUENCE));
    EXPECT_EQ(psns(), (std::vector<u32>{1, 2}));
}

TEST_F(EngineRequester, AReadResumesAtTheFirstMissingPacket)
{
    post(RXN_WR_READ, 3000);
    qp.requests();
    qp.receive(Packet(RXF_OP_READ_FIRST, 0, 1024));
    EXPECT_EQ(qp.receive(Packet(RXF_OP_READ_LAST, 2, 952)), RXN_LOSS);

    const Packet retry = qp.requests().at(0);
    EXPECT_EQ(retry.psn, 1U);
    EXPECT_EQ(retry.remote.addr, 0x100U + 1024);
    EXPECT_EQ(retry.remote.len, 1976U);
}

TEST_F(EngineRequester, AResponseOfTheWrongLengthOrKindTouchesNothing)
{
    post(RXN_WR_READ, 8);
    qp.requests();
    EXPECT_EQ(qp.receive(Packet(RXF_OP_READ_ONLY, 0, 12)), RXN_MISFIT);
    EXPECT_EQ(qp.receive(Packet(RXF_OP_ATOMIC_ACK, 0)), RXN_MISFIT);
    EXPECT_EQ(qp.memory[0], 0);
    EXPECT_TRUE(qp.sent.empty());
}

TEST_F(EngineRequester, TheLargestReadIsAskedForABoundedPartAtATime)
{
    post(RXN_WR_READ, 1U << 31);
    EXPECT_EQ(psns(), (std::vector<u32>{0, 256, 512}));
}

TEST_F(EngineRequester, NoMoreResultsAreOutThanMaxRdAtomic)
{
    for (int i = 0; i < 6; i++)
        post(RXN_WR_FETCH_ADD, 8);
    EXPECT_EQ(psns().size(), 4U);
    qp.receive(Packet(RXF_OP_ATOMIC_ACK, 0));
    EXPECT_EQ(psns(), (std::vector<u32>{4}));
}

TEST_F(EngineRequester, AFullWindowHasAskedForAnAck)
{
    qp.requester.window = 8;
    post(RXN_WR_WRITE, 20 * 1024);
    const std::vector<Packet> packets = qp.requests();
    ASSERT_EQ(packets.size(), 8U);
    EXPECT_TRUE(packets.back().ack_request);
}

TEST_F(EngineRequester, ALocalErrorWaitsItsTurnAndStopsWhatFollows)
{
    post(RXN_WR_WRITE, 8);
    qp.post(Work(RXN_WR_WRITE, {{0, 8, key + 1}}));
    post(RXN_WR_WRITE, 8);
    EXPECT_EQ(psns(), (std::vector<u32>{0}));
    EXPECT_FALSE(qp.fault);

    qp.receive(acknowledgement(0));
    ASSERT_EQ(qp.sent.size(), 2U);
    EXPECT_EQ(qp.sent[1].status, RXN_LOCAL_PROTECTION_ERROR);
    EXPECT_EQ(qp.fault, RXN_FAULT_SEND);
}

TEST_F(EngineRequester, AFatalNakFailsItsOwnRequest)
{
    post(RXN_WR_WRITE, 8);
    post(RXN_WR_WRITE, 8);
    qp.requests();
    qp.receive(acknowledgement(1, RXN_NAK_REMOTE_ACCESS));
    ASSERT_EQ(qp.sent.size(), 2U);
    EXPECT_EQ(qp.sent[0].status, RXN_SUCCESS);
    EXPECT_EQ(qp.sent[1].status, RXN_REMOTE_ACCESS_ERROR);
}

TEST_F(EngineRequester, RnrNaksAreWaitedOutAndCounted)
{
    qp.attr.rnr_retry = 1;
    post(RXN_WR_SEND, 4096);
    qp.requests();
    EXPECT_EQ(qp.receive(acknowledgement(0, RXF_SYNDROME_RNR_NAK | 20)), RXN_NOT_READY);
    qp.now_ns += 10 * NSEC_PER_MSEC;
    EXPECT_TRUE(psns().empty());
    qp.now_ns += 10 * NSEC_PER_MSEC;
    EXPECT_EQ(psns(), (std::vector<u32>{0}));

    qp.receive(acknowledgement(0, RXF_SYNDROME_RNR_NAK | 20));
    EXPECT_EQ(qp.sent.at(0).status, RXN_RNR_RETRY_EXCEEDED);
}

TEST_F(EngineRequester, SevenRetriesLastTenSecondsAtLeast)
{
    post(RXN_WR_SEND, 8);
    EXPECT_NEAR(patience_ns(), 10.04e9, 0.04e9);
}

TEST_F(EngineRequester, SevenLongRetriesLastAsSpecified)
{
    qp.attr.timeout = 20;
    post(RXN_WR_SEND, 8);
    EXPECT_EQ(patience_ns(), 8 * (4096ULL << 20));
}

TEST_F(EngineRequester, AFencedInvalidationWaitsForEarlierRequests)
{
    Work invalidate(RXN_WR_LOCAL_INV, {}, 0, RXN_FENCE);
    invalidate.wqe().wr.ex.invalidate_rkey = key;
    post(RXN_WR_SEND, 8);
    qp.post(invalidate);
    qp.requests();
    EXPECT_TRUE(qp.key_is_valid);
    qp.receive(acknowledgement(0));
    EXPECT_FALSE(qp.key_is_valid);
    EXPECT_EQ(qp.sent.size(), 2U);
}

TEST(EngineDatagram, OneThatIsTooLongSucceedsAndSendsNothing)
{
    rxn_qp qp(RXN_UD);
    qp.post(Work(RXN_WR_SEND, {{0, 1025, key}}));
    qp.post(Work(RXN_WR_SEND, {{0, 1024, key}}));
    EXPECT_EQ(qp.requests().size(), 1U);
    EXPECT_EQ(qp.sent.size(), 2U);
    EXPECT_FALSE(qp.fault);
}

} // namespace
} // namespace engine
