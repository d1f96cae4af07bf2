// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include <memory>

#include "qp.hpp"

namespace engine {
namespace {

auto copy_of(const Work &work, rxn_service service = RXN_RC, bool kernel = false)
{
    const rxn_send_limits limits = {max_sges, 64, static_cast<u8>(service), kernel};
    return std::unique_ptr<rxn_send, void (*)(void *)>(rxn_send_copy(work.slot.data(), &limits),
                                                       std::free);
}

TEST(EngineWqe, TheLengthComesFromTheSgesAndNotFromTheProgram)
{
    Work work(RXN_WR_WRITE, {{0, 10, key}, {0, 20, key}});
    work.wqe().dma.length = 9999;
    EXPECT_EQ(copy_of(work)->len, 30U);
    EXPECT_EQ(copy_of(work)->remote.range.len, 30U);
}

TEST(EngineWqe, LengthsThatAddUpBeyondTheLargestMessageFail)
{
    EXPECT_EQ(copy_of(Work(RXN_WR_SEND, {{0, 1U << 31, key}}))->status, RXN_SUCCESS);
    EXPECT_EQ(copy_of(Work(RXN_WR_SEND, {{0, U32_MAX, key}, {0, 2, key}}))->status,
              RXN_LOCAL_LENGTH_ERROR);
}

TEST(EngineWqe, NothingIsReadBeyondTheSlot)
{
    Work work(RXN_WR_SEND);
    work.wqe().dma.num_sge = max_sges + 1;
    EXPECT_EQ(copy_of(work)->status, RXN_LOCAL_OPERATION_ERROR);
    work.wqe().wr.send_flags = RXN_INLINE;
    work.wqe().dma.length = 65;
    EXPECT_EQ(copy_of(work)->status, RXN_LOCAL_LENGTH_ERROR);
}

TEST(EngineWqe, DataWithoutSgesIsInline)
{
    Work work(RXN_WR_SEND);
    work.wqe().dma.length = 3;
    std::memcpy(work.data(), "ab", 3);
    EXPECT_STREQ(reinterpret_cast<const char *>(copy_of(work)->sge), "ab");
}

TEST(EngineWqe, EachServiceHasOnlyItsOwnOperations)
{
    EXPECT_EQ(copy_of(Work(RXN_WR_WRITE), RXN_UC)->status, RXN_SUCCESS);
    EXPECT_EQ(copy_of(Work(RXN_WR_READ), RXN_UC)->status, RXN_LOCAL_OPERATION_ERROR);
    EXPECT_EQ(copy_of(Work(RXN_WR_WRITE), RXN_UD)->status, RXN_LOCAL_OPERATION_ERROR);
    EXPECT_EQ(copy_of(Work(static_cast<rxn_work>(10)))->status, RXN_LOCAL_OPERATION_ERROR);
}

TEST(EngineWqe, OnlyTheKernelMayRegister)
{
    EXPECT_EQ(copy_of(Work(RXN_WR_REGISTER), RXN_RC, true)->status, RXN_SUCCESS);
    EXPECT_EQ(copy_of(Work(RXN_WR_REGISTER))->status, RXN_LOCAL_OPERATION_ERROR);
}

TEST(EngineWqe, AResultNeedsMemoryToGoTo)
{
    EXPECT_EQ(copy_of(Work(RXN_WR_FETCH_ADD, {{0, 7, key}}))->status, RXN_LOCAL_LENGTH_ERROR);
    EXPECT_EQ(copy_of(Work(RXN_WR_READ, {{0, 8, key}}, 0, RXN_INLINE))->status,
              RXN_LOCAL_OPERATION_ERROR);
}

TEST(EngineWqe, AReceiveWithTooManySgesFails)
{
    rxn_qp qp;
    qp.post_receive(std::vector<rxn_sge>(max_sges + 1));
    EXPECT_EQ(qp.receive_queue[0].status, RXN_LOCAL_OPERATION_ERROR);
    EXPECT_EQ(qp.receive_queue[0].sges, 0);
}

} // namespace
} // namespace engine
