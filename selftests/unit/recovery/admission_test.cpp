// SPDX-License-Identifier: GPL-2.0
// Which packets of an epoch that is not yet accepted a receiver may take.
#include <gtest/gtest.h>

#include "ends.hpp"

namespace {

class Admission : public testing::Test {
protected:
    static constexpr u32 ours = 1000, other = 9000, token = 0x70ce;

    static rxf_wire numbered(u32 of_epoch, u32 offset)
    {
        return {.opcode = RXF_WIRE_DATA, .data = {of_epoch, {of_epoch + offset}}};
    }

    static rxf_wire late(u32 of_epoch, u32 with_token)
    {
        return {.opcode = RXF_WIRE_LATE_FIRST, .data = {of_epoch, {with_token}}};
    }

    rxf_admission_verdict admit(rxf_wire wire)
    {
        const rxf_admission_verdict verdict = rxf_receiver_admit(&receiver.state, &wire, &terms);
        seq = wire.data.seq;
        return verdict;
    }

    void arrive(rxf_wire wire)
    {
        wire.data.stamp = ++stamp;
        ASSERT_TRUE(receiver.receive(encode(wire), ms));
    }

    bool is_routine(const rxf_wire &wire)
    {
        return rxf_receiver_is_routine(&receiver.state, &wire);
    }

    Receiver receiver;
    rxf_admission terms = {.token = token, .tokens = true};
    u32 seq = 0;
    u32 stamp = 0;
};

TEST_F(Admission, APromptFirstPacketNeedsNoToken)
{
    EXPECT_EQ(admit(numbered(ours, 0)), RXF_ADMIT);
    arrive(numbered(ours, 0));
    EXPECT_EQ(admit(numbered(other, 0)), RXF_ADMIT);
}

TEST_F(Admission, ALateFirstPacketNeedsTheTokenAndThenGetsItsNumber)
{
    EXPECT_EQ(admit(late(ours, token + 1)), RXF_CHALLENGE);
    EXPECT_EQ(admit(late(ours, ours)), RXF_CHALLENGE);
    EXPECT_EQ(admit(late(ours, token)), RXF_ADMIT);
    EXPECT_EQ(seq, ours);
}

TEST_F(Admission, LaterPacketsDoNotVouchForTheFirst)
{
    EXPECT_EQ(admit(numbered(ours, 1)), RXF_ADMIT);
    EXPECT_EQ(seq, ours + 1);
    arrive(numbered(ours, 1));
    EXPECT_FALSE(is_routine(numbered(ours, 2)));
    EXPECT_EQ(admit(late(ours, 0)), RXF_CHALLENGE);
}

TEST_F(Admission, ARepeatedFirstPacketIsADuplicateWhateverItsToken)
{
    arrive(numbered(ours, 0));
    terms.unasked_response = true;
    EXPECT_TRUE(is_routine(numbered(ours, 1)));
    EXPECT_FALSE(is_routine(late(ours, 0)));
    EXPECT_EQ(admit(late(ours, 0)), RXF_ADMIT);
    EXPECT_EQ(seq, ours);
}

TEST_F(Admission, EachEpochMustBeAcceptedAnew)
{
    arrive(numbered(ours, 0));
    EXPECT_FALSE(is_routine(numbered(other, 1)));
    EXPECT_EQ(admit(late(other, 0)), RXF_CHALLENGE);
    arrive(numbered(other, 1));
    EXPECT_EQ(admit(numbered(other, 2)), RXF_ADMIT);
    EXPECT_EQ(admit(late(other, 0)), RXF_CHALLENGE);
}

TEST_F(Admission, AResponseToNoRequestOpensNoEpoch)
{
    terms.unasked_response = true;
    EXPECT_EQ(admit(numbered(ours, 0)), RXF_REFUSE);
    EXPECT_EQ(admit(late(ours, token)), RXF_REFUSE);
}

TEST_F(Admission, TheMiddleOfAnotherEpochDisplacesOnlyAPeerWithoutTokens)
{
    arrive(numbered(ours, 0));
    EXPECT_EQ(admit(numbered(other, 5)), RXF_CHALLENGE);
    terms.tokens = false;
    EXPECT_EQ(admit(numbered(other, 5)), RXF_ADMIT);
}

} // namespace
