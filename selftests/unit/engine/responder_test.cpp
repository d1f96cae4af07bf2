// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include <algorithm>

#include "qp.hpp"

namespace engine {
namespace {

class EngineResponder : public testing::Test {
protected:
    // The syndrome of the last response to @request, or -1.
    int syndrome_for(const Packet &request)
    {
        qp.receive(request);
        const std::vector<Packet> responses = qp.responses();
        return responses.empty() ? -1 : responses.back().syndrome;
    }

    [[nodiscard]] bool is_untouched() const
    {
        return std::ranges::all_of(qp.memory, [](u8 byte) { return byte == 0; });
    }

    rxn_qp qp;
};

TEST_F(EngineResponder, AWriteThatEndsOutOfBoundsPlacesNothing)
{
    const rxn_sge range = {qp.memory.size() - 2047, 2048, key};
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_FIRST, 0, 1024, range)), RXN_NAK_REMOTE_ACCESS);
    EXPECT_TRUE(is_untouched());
    EXPECT_EQ(qp.fault, RXN_FAULT_ACCESS);
}

TEST_F(EngineResponder, AWriteMayNotBeLongerThanItSaid)
{
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_ONLY, 0, 12, {0, 8, key})), RXN_NAK_INVALID_REQUEST);
    EXPECT_TRUE(is_untouched());
}

TEST_F(EngineResponder, AKeyThatGoesAmidAWriteStopsIt)
{
    qp.receive(Packet(RXF_OP_WRITE_FIRST, 0, 1024, {0, 2048, key}));
    qp.key_is_valid = false;
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_LAST, 1, 1024)), RXN_NAK_REMOTE_ACCESS);
    EXPECT_EQ(qp.memory[1024], 0);
}

TEST_F(EngineResponder, AKeyThatGoesAmidAReadStopsIt)
{
    qp.receive(Packet(RXF_OP_READ_REQUEST, 0, 0, {0, 4096, key}));
    qp.next_response();
    qp.key_is_valid = false;

    const std::vector<Packet> rest = qp.responses();
    ASSERT_EQ(rest.size(), 1U);
    EXPECT_EQ(rest[0].syndrome, RXN_NAK_REMOTE_ACCESS);
    EXPECT_EQ(rest[0].psn, 1U);
    EXPECT_EQ(qp.fault, RXN_FAULT_ACCESS);
}

TEST_F(EngineResponder, ALateCopyOfAReadDoesNotFailTheQp)
{
    const Packet read(RXF_OP_READ_REQUEST, 0, 0, {0, 8, key});
    syndrome_for(read);
    qp.key_is_valid = false;
    EXPECT_EQ(syndrome_for(read), RXN_NAK_REMOTE_ACCESS);
    EXPECT_FALSE(qp.fault);
}

TEST_F(EngineResponder, ARepeatedReadCannotReachFurther)
{
    syndrome_for(Packet(RXF_OP_READ_REQUEST, 0, 0, {0, 8, key}));
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_READ_REQUEST, 0, 0, {0, 4096, key})), -1);
}

TEST_F(EngineResponder, AnEmptyReadIsRepeatedWhateverItsKeyAndWhatFollowed)
{
    const Packet read(RXF_OP_READ_REQUEST, 0, 0, {0, 0, 99});
    syndrome_for(read);
    syndrome_for(Packet(RXF_OP_WRITE_ONLY, 1, 8, {0, 8, key}));
    qp.receive(read);
    EXPECT_EQ(qp.responses().at(0).opcode, RXF_OP_READ_ONLY);
}

TEST_F(EngineResponder, ARepeatedAtomicIsAnsweredAndNotExecuted)
{
    Packet add(RXF_OP_FETCH_ADD, 0, 0, {0, 8, key});
    add.operand = 5;
    syndrome_for(add);
    qp.receive(add);
    EXPECT_EQ(qp.responses().at(0).operand, 0U);
    EXPECT_EQ(qp.memory[0], 5);
}

TEST_F(EngineResponder, AMisalignedAtomicIsInvalid)
{
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_FETCH_ADD, 0, 0, {4, 8, key})), RXN_NAK_INVALID_REQUEST);
}

TEST_F(EngineResponder, TheQpsOwnRightsCount)
{
    qp.attr.access = RXN_ACCESS_REMOTE_READ;
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_ONLY, 0, 8, {0, 8, key})), RXN_NAK_INVALID_REQUEST);
    EXPECT_TRUE(is_untouched());
}

TEST_F(EngineResponder, AMiddleWithoutAFirstIsInvalid)
{
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_MIDDLE, 0, 1024)), RXN_NAK_INVALID_REQUEST);
    EXPECT_EQ(qp.fault, RXN_FAULT_REQUEST);
}

TEST_F(EngineResponder, AGapDrawsOneNak)
{
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_ONLY, 1)), RXF_SYNDROME_SEQUENCE);
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_ONLY, 2)), -1);
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_WRITE_ONLY, 0)), RXF_SYNDROME_ACK_UNLIMITED);
}

TEST_F(EngineResponder, OneAckFollowsTheResultsBeforeIt)
{
    qp.receive(Packet(RXF_OP_READ_REQUEST, 0, 0, {0, 2048, key}));
    qp.receive(Packet(RXF_OP_WRITE_ONLY, 2));
    qp.receive(Packet(RXF_OP_WRITE_ONLY, 3));
    const std::vector<Packet> responses = qp.responses();
    ASSERT_EQ(responses.size(), 3U);
    EXPECT_EQ(responses[2].opcode, RXF_OP_ACK);
    EXPECT_EQ(responses[2].psn, 3U);
}

TEST_F(EngineResponder, AReadTooManyIsAskedForAgain)
{
    for (u32 psn = 0; psn < 5; psn++)
        qp.receive(Packet(RXF_OP_READ_REQUEST, psn, 0, {0, 8, key}));
    const std::vector<Packet> responses = qp.responses();
    ASSERT_EQ(responses.size(), 5U);
    EXPECT_EQ(responses[4].syndrome, RXF_SYNDROME_SEQUENCE);
    EXPECT_EQ(responses[4].psn, 4U);
    EXPECT_FALSE(qp.fault);
}

TEST_F(EngineResponder, AMessageNeedsAReceiveThatIsLongEnough)
{
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_SEND_ONLY, 0, 8)), RXF_SYNDROME_RNR_NAK | 1);
    qp.post_receive({{0, 7, key}});
    EXPECT_EQ(syndrome_for(Packet(RXF_OP_SEND_ONLY, 0, 8)), RXN_NAK_INVALID_REQUEST);
    EXPECT_EQ(qp.received.at(0).status, RXN_LOCAL_LENGTH_ERROR);
    EXPECT_TRUE(is_untouched());
}

TEST(EngineUnreliable, AGapDropsOneMessageAndKeepsItsReceive)
{
    rxn_qp qp(RXN_UC);
    const auto take = [&](u8 opcode, u32 psn, u32 len) {
        return qp.receive(Packet(u8{RXN_UC} | opcode, psn, len));
    };
    qp.post_receive({{0, 4096, key}});
    take(RXF_OP_SEND_FIRST, 0, 1024);
    EXPECT_EQ(take(RXF_OP_SEND_LAST, 2, 8), RXN_MISFIT);
    take(RXF_OP_SEND_ONLY, 3, 8);

    ASSERT_EQ(qp.received.size(), 1U);
    EXPECT_EQ(qp.received[0].len, 8U);
    EXPECT_TRUE(qp.responses().empty());
}

TEST(EngineDatagram, OneThatDoesNotFitIsDroppedAndCostsNoReceive)
{
    const u8 opcode = u8{RXN_UD} | RXF_OP_SEND_ONLY;
    rxn_qp qp(RXN_UD);
    qp.post_receive({{0, RXN_GRH_LEN + 8, key}});
    EXPECT_EQ(qp.receive(Packet(opcode, 0, 9)), RXN_MISFIT);
    EXPECT_EQ(qp.receive(Packet(opcode, 0, 8)), RXN_TAKEN);
    EXPECT_EQ(qp.received.at(0).len, RXN_GRH_LEN + 8U);
    EXPECT_EQ(qp.memory[RXN_GRH_LEN], 0xab);
}

} // namespace
} // namespace engine
