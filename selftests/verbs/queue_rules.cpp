// SPDX-License-Identifier: GPL-2.0
// Queues, states and events.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>

#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>
#include <unistd.h>

#include "fixture.hpp"

namespace {

using Queues = Rules;

// Without the provider, which would trust the ring.
void ring_doorbell(const ibv_qp *qp)
{
    ib_uverbs_post_send_resp response{};
    const ib_uverbs_post_send body = {.response = reinterpret_cast<uintptr_t>(&response),
                                      .qp_handle = qp->handle,
                                      .wqe_size = sizeof(ibv_send_wr)};
    std::array<uint8_t, sizeof(ib_uverbs_cmd_hdr) + sizeof(body)> command{};
    const ib_uverbs_cmd_hdr header = {IB_USER_VERBS_CMD_POST_SEND, command.size() / 4, 1};

    std::memcpy(command.data(), &header, sizeof(header));
    std::memcpy(command.data() + sizeof(header), &body, sizeof(body));
    EXPECT_GT(write(qp->context->cmd_fd, command.data(), command.size()), 0);
}

// Small numbers pass more of the checks than any others do.
void scribble(const std::vector<std::span<uint8_t>> &rings, const std::stop_token &stop)
{
    std::mt19937 draw(getpid());
    while (!stop.stop_requested()) {
        for (int i = 0; i < 200; i++) {
            const std::span<uint8_t> ring = rings[draw() % rings.size()];
            const size_t reach = draw() % 2 != 0 ? 1024 : ring.size();
            const uint32_t word = draw() >> draw() % 32;
            std::memcpy(&ring[draw() % reach & ~3U], &word, sizeof(word));
        }
        std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
}

TEST_F(Queues, ScribblingOnRingsHarmsOnlyTheirOwnQps)
{
    connect();
    const Endpoint &bystander = *near;
    const Buffer guard(b.pd.get(), 4096, 7, IBV_ACCESS_LOCAL_WRITE);
    const Buffer scratch(b.pd.get(), 4096, 0);

    for (uint8_t round = 0; round < 30; round++) {
        const auto before = mapped_rings();
        connect(std::array{IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_RC, IBV_QPT_UD}[round % 4]);
        for (int i = 0; i < 15 && round % 4 != 3; i++) {
            far->post_receive({scratch.sge(4096)});
            near->post(request_of(IBV_WR_SEND), {local.sge(4096)});
        }
        // Neighbouring mappings are not joined, because their offsets run the other way.
        auto rings = mapped_rings();
        std::erase_if(rings, [&](auto ring) {
            return std::ranges::count(before, ring.data(), &std::span<uint8_t>::data) != 0;
        });
        ASSERT_EQ(rings.size(), 6U);

        const std::jthread scribbler([&](const std::stop_token &stop) { scribble(rings, stop); });
        for (int i = 0; i < 4; i++) {
            std::ranges::fill(local.bytes, round + i);
            ring_doorbell(near->qp.get());
            ring_doorbell(far->qp.get());
            ASSERT_EQ(
                bystander.run(request_of(IBV_WR_RDMA_WRITE, remote.address(), remote.mr->rkey),
                              {local.sge(4096)}),
                IBV_WC_SUCCESS);
            ASSERT_EQ(remote.bytes, local.bytes);
        }
    }
    EXPECT_EQ(guard.count(7), guard.bytes.size());
}

TEST_F(Queues, NewRingsHoldNothingButTheirSize)
{
    connect();
    for (const auto ring : mapped_rings())
        EXPECT_EQ(std::ranges::count(ring.subspan(8), 0), std::ssize(ring) - 8);
}

TEST_F(Queues, ManySgesAndInlineDataArriveInOrder)
{
    std::vector<ibv_sge> from;
    std::vector<ibv_sge> to;
    std::vector<uint8_t> expected = remote.bytes;
    std::iota(local.bytes.begin(), local.bytes.end(), 0);
    for (size_t i = 0; i < 32; i++) {
        from.push_back(local.sge(100, (31 - i) * 128));
        to.push_back(remote.sge(100, i * 101));
        std::copy_n(&local.bytes[(31 - i) * 128], 100, &expected[i * 101]);
    }
    connect();
    far->post_receive(to);
    EXPECT_EQ(near->run(request_of(IBV_WR_SEND), from), IBV_WC_SUCCESS);
    EXPECT_EQ(remote.bytes, expected);

    ibv_send_wr request = request_of(IBV_WR_RDMA_WRITE, remote.address(), remote.mr->rkey);
    request.send_flags = IBV_SEND_INLINE;
    EXPECT_EQ(near->run(request, {{local.address(), 512, 0}}), IBV_WC_SUCCESS);
    EXPECT_TRUE(std::equal(local.bytes.begin(), local.bytes.begin() + 512, remote.bytes.begin()));
}

TEST_F(Queues, ADrainedQpFinishesWhatHasBegunAndHoldsTheRest)
{
    const Buffer here(a.pd.get(), 1 << 20, 1);
    const Buffer there(b.pd.get(), 1 << 20, 2);
    connect();
    near->post(request_of(IBV_WR_RDMA_WRITE, there.address(), there.mr->rkey), {here.sge(1 << 20)});
    near->move_to(IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY);
    near->post(request_of(IBV_WR_RDMA_WRITE, remote.address(), remote.mr->rkey), {local.sge(8)});

    await_event(a, IBV_EVENT_SQ_DRAINED);
    EXPECT_EQ(there.count(1), there.bytes.size());
    EXPECT_EQ(near->completion().status, IBV_WC_SUCCESS);
    EXPECT_EQ(far->run(request_of(IBV_WR_RDMA_WRITE)), IBV_WC_SUCCESS);
    EXPECT_EQ(remote.count(1), 0U);

    near->move_to(IBV_QPS_RTS);
    EXPECT_EQ(near->completion().status, IBV_WC_SUCCESS);
    EXPECT_EQ(remote.count(1), 8U);
}

TEST_F(Queues, ADatagramQpReceivesAfterASendErrorAndRecovers)
{
    connect(IBV_QPT_UD);
    ibv_ah_attr path = path_between(b, a);
    const Owned<ibv_ah> back(ibv_create_ah(b.pd.get(), &path), ibv_destroy_ah);
    path = path_between(a, b);
    const Owned<ibv_ah> out(ibv_create_ah(a.pd.get(), &path), ibv_destroy_ah);
    ibv_send_wr to_far = request_of(IBV_WR_SEND);
    ibv_send_wr to_near = to_far;
    to_far.wr.ud = {out.get(), far->qp->qp_num, test_qkey};
    to_near.wr.ud = {back.get(), near->qp->qp_num, test_qkey};

    EXPECT_EQ(near->run(to_far, {local.sge(8, 4090)}), IBV_WC_LOC_PROT_ERR);
    EXPECT_EQ(near->state(), IBV_QPS_SQE);
    near->post_receive({local.sge(100)});
    EXPECT_EQ(far->run(to_near, {remote.sge(8)}), IBV_WC_SUCCESS);
    EXPECT_EQ(near->completion().src_qp, far->qp->qp_num);

    near->move_to(IBV_QPS_RTS);
    far->post_receive({remote.sge(100)});
    to_far.wr.ud.remote_qkey++;
    EXPECT_EQ(near->run(to_far, {local.sge(4)}), IBV_WC_SUCCESS);
    to_far.wr.ud.remote_qkey--;
    EXPECT_EQ(near->run(to_far, {local.sge(8)}), IBV_WC_SUCCESS);
    EXPECT_EQ(far->completion().byte_len, sizeof(ibv_grh) + 8);
}

TEST_F(Queues, AFullCqFailsItsQpAndAcknowledgesNoMore)
{
    connect(IBV_QPT_RC, nullptr, 1);
    far->post_receive({});
    far->post_receive({});
    EXPECT_EQ(near->run(request_of(IBV_WR_SEND)), IBV_WC_SUCCESS);
    EXPECT_EQ(near->run(request_of(IBV_WR_SEND)), IBV_WC_REM_OP_ERR);
    await_event(b, IBV_EVENT_CQ_ERR);
    await_event(b, IBV_EVENT_QP_FATAL);
}

TEST_F(Queues, ASharedQueueKeepsItsEntriesAsItGrowsAndTellsOfItsLimit)
{
    ibv_srq_init_attr init{.attr = {.max_wr = 3, .max_sge = 1}};
    const Owned<ibv_srq> srq(ibv_create_srq(b.pd.get(), &init), ibv_destroy_srq);
    ibv_srq_attr attr{.max_wr = 100, .srq_limit = 2};
    connect(IBV_QPT_RC, srq.get());
    for (size_t i = 0; i < 3; i++)
        far->post_receive({remote.sge(1, i * 2)});
    ASSERT_EQ(ibv_modify_srq(srq.get(), &attr, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT), 0);

    for (int i = 0; i < 2; i++)
        EXPECT_EQ(near->run(request_of(IBV_WR_SEND), {local.sge(1)}), IBV_WC_SUCCESS);
    await_event(b, IBV_EVENT_SRQ_LIMIT_REACHED);
    EXPECT_EQ(remote.bytes[0] + remote.bytes[2], 2);
    far->move_to(IBV_QPS_ERR);
    await_event(b, IBV_EVENT_QP_LAST_WQE_REACHED);
    endpoints.clear();
}

TEST_F(Queues, TheErrorStateFlushesBothQueues)
{
    connect();
    near->post_receive({});
    near->post(request_of(IBV_WR_SEND));
    near->post(request_of(IBV_WR_SEND));
    near->move_to(IBV_QPS_ERR);
    for (int i = 0; i < 3; i++)
        EXPECT_EQ(near->completion().status, IBV_WC_WR_FLUSH_ERR);
}

} // namespace
