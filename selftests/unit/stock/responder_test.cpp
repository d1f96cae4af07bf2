// SPDX-License-Identifier: GPL-2.0
// Keeping a repeated READ from rxe while its first answer still waits in the module.
#include <gtest/gtest.h>

extern "C" {
#include "rxe_flow/stock/responder.h"
}

namespace {

class Responder : public testing::Test {
protected:
    static u32 psn(u32 offset) { return rxf_psn_add(RXF_PSN_MASK - 2, offset); }

    // As the module does it. Returns whether rxe sees the request.
    bool arrive(u8 opcode, u32 offset)
    {
        const rxf_roce request = {.psn = psn(offset), .opcode = opcode};
        if (rxf_responder_is_retry(&state, &request))
            state.suppressing = delaying;
        return rxf_responder_admit(&state, &request);
    }

    // A READ of four packets, a WRITE and an atomic, all executed.
    void first_round()
    {
        ASSERT_TRUE(arrive(RXF_OP_READ_REQUEST, 0));
        rxf_responder_result(&state, psn(3));
        ASSERT_TRUE(arrive(RXF_OP_WRITE_ONLY, 4));
        ASSERT_TRUE(arrive(RXF_OP_FETCH_ADD, 5));
        rxf_responder_result(&state, psn(5));
    }

    rxf_responder state{};
    bool delaying = true;
};

TEST_F(Responder, NothingIsARetryBeforeTheFirstResult)
{
    EXPECT_TRUE(arrive(RXF_OP_READ_REQUEST, 0));
    EXPECT_TRUE(arrive(RXF_OP_READ_REQUEST, 0));
}

TEST_F(Responder, ARetryLosesOnlyTheRequestsWhoseResultsWait)
{
    first_round();
    EXPECT_FALSE(arrive(RXF_OP_READ_REQUEST, 2));
    EXPECT_TRUE(arrive(RXF_OP_WRITE_ONLY, 4));
    EXPECT_FALSE(arrive(RXF_OP_FETCH_ADD, 5));
    EXPECT_TRUE(arrive(RXF_OP_READ_REQUEST, 6));
}

TEST_F(Responder, EachRoundIsJudgedAtItsStart)
{
    first_round();
    EXPECT_FALSE(arrive(RXF_OP_READ_REQUEST, 0));
    delaying = false;
    EXPECT_FALSE(arrive(RXF_OP_FETCH_ADD, 5));
    EXPECT_TRUE(arrive(RXF_OP_READ_REQUEST, 0));
    delaying = true;
    EXPECT_TRUE(arrive(RXF_OP_FETCH_ADD, 5));
    EXPECT_FALSE(arrive(RXF_OP_FETCH_ADD, 5));
}

} // namespace
