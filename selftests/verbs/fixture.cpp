// SPDX-License-Identifier: GPL-2.0
#include "fixture.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include <poll.h>

#include "failure.hpp"

namespace {

using namespace std::chrono_literals;

std::string variable(const char *name)
{
    const char *value = std::getenv(name);
    return value != nullptr ? value : "";
}

} // namespace

Buffer::Buffer(ibv_pd *pd, size_t size, uint8_t fill, unsigned access) : bytes(size, fill)
{
    mr.reset(ibv_reg_mr(pd, bytes.data(), size, access));
    need(mr != nullptr, "ibv_reg_mr");
}

ibv_sge Buffer::sge(uint32_t length, size_t offset) const
{
    return {address() + offset, length, mr->lkey};
}

size_t Buffer::count(uint8_t value) const
{
    return std::ranges::count(bytes, value);
}

Endpoint::Endpoint(const Host &owner, ibv_qp_type type, ibv_srq *srq, int cq_entries) : host(owner)
{
    cq.reset(ibv_create_cq(host.context.get(), cq_entries, nullptr, nullptr, 0));
    need(cq != nullptr, "ibv_create_cq");
    ibv_qp_init_attr init{
        .send_cq = cq.get(),
        .recv_cq = cq.get(),
        .srq = srq,
        .cap = {.max_send_wr = 15, .max_recv_wr = 15, .max_send_sge = 32, .max_recv_sge = 32},
        .qp_type = type,
        .sq_sig_all = 1,
    };
    qp.reset(ibv_create_qp(host.pd.get(), &init));
    need(qp != nullptr, "ibv_create_qp");
}

ibv_ah_attr path_between(const Host &from, const Host &to)
{
    return {.grh = {.dgid = to.gid,
                    .sgid_index = static_cast<uint8_t>(from.gid_index),
                    .hop_limit = 64},
            .is_global = 1,
            .port_num = 1};
}

void Endpoint::connect(const Endpoint &peer)
{
    ibv_qp_attr attr{.path_mtu = IBV_MTU_1024,
                     .qkey = test_qkey,
                     .dest_qp_num = peer.qp->qp_num,
                     .qp_access_flags = full_access,
                     .ah_attr = path_between(host, peer.host),
                     .max_rd_atomic = 4,
                     .max_dest_rd_atomic = 4,
                     .min_rnr_timer = 12,
                     .port_num = 1,
                     .timeout = 14,
                     .retry_cnt = 7,
                     .rnr_retry = 7};
    const auto step = [&](ibv_qp_state state, int all, int connected, int reliable) {
        attr.qp_state = state;
        const int mask = IBV_QP_STATE | all | (qp->qp_type != IBV_QPT_UD ? connected : 0) |
                         (qp->qp_type == IBV_QPT_RC ? reliable : 0);
        need_zero(ibv_modify_qp(qp.get(), &attr, mask), "ibv_modify_qp");
    };

    step(IBV_QPS_INIT,
         IBV_QP_PKEY_INDEX | IBV_QP_PORT | (qp->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : 0),
         IBV_QP_ACCESS_FLAGS, 0);
    step(IBV_QPS_RTR, 0, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
         IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    step(IBV_QPS_RTS, IBV_QP_SQ_PSN, 0,
         IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

void Endpoint::move_to(ibv_qp_state state, int mask) const
{
    ibv_qp_attr attr{.qp_state = state, .en_sqd_async_notify = 1};
    need_zero(ibv_modify_qp(qp.get(), &attr, IBV_QP_STATE | mask), "ibv_modify_qp");
}

ibv_qp_state Endpoint::state() const
{
    ibv_qp_attr attr{};
    ibv_qp_init_attr init{};
    need_zero(ibv_query_qp(qp.get(), &attr, IBV_QP_STATE, &init), "ibv_query_qp");
    return attr.qp_state;
}

void Endpoint::post(ibv_send_wr request, std::vector<ibv_sge> sges) const
{
    ibv_send_wr *bad = nullptr;
    request.sg_list = sges.data();
    request.num_sge = static_cast<int>(sges.size());
    need_zero(ibv_post_send(qp.get(), &request, &bad), "ibv_post_send");
}

void Endpoint::post_receive(std::vector<ibv_sge> sges) const
{
    ibv_recv_wr request{.sg_list = sges.data(), .num_sge = static_cast<int>(sges.size())};
    ibv_recv_wr *bad = nullptr;
    need_zero(qp->srq != nullptr ? ibv_post_srq_recv(qp->srq, &request, &bad)
                                 : ibv_post_recv(qp.get(), &request, &bad),
              "ibv_post_recv");
}

ibv_wc Endpoint::completion() const
{
    ibv_wc found{};
    await([&] { return ibv_poll_cq(cq.get(), 1, &found) == 1; });
    return found;
}

ibv_wc_status Endpoint::run(const ibv_send_wr &request, std::vector<ibv_sge> sges) const
{
    post(request, std::move(sges));
    return completion().status;
}

ibv_send_wr request_of(ibv_wr_opcode opcode, uint64_t address, uint32_t rkey)
{
    ibv_send_wr request{.opcode = opcode};
    if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
        request.wr.atomic = {.remote_addr = address, .compare_add = 1, .rkey = rkey};
    else
        request.wr.rdma = {.remote_addr = address, .rkey = rkey};
    return request;
}

void await(const std::function<bool()> &condition)
{
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline)
            throw Failure(Verdict::hung, "what was waited for did not happen");
        std::this_thread::sleep_for(1ms);
    }
}

void await_event(const Host &host, ibv_event_type type)
{
    await([&] {
        pollfd readable = {host.context->async_fd, POLLIN, 0};
        ibv_async_event event{};
        if (poll(&readable, 1, 0) != 1 || ibv_get_async_event(host.context.get(), &event) != 0)
            return false;
        ibv_ack_async_event(&event);
        return event.event_type == type;
    });
}

std::vector<std::span<uint8_t>> mapped_rings()
{
    std::vector<std::span<uint8_t>> rings;
    std::ifstream maps("/proc/self/maps");

    for (std::string line; std::getline(maps, line);) {
        if (line.find("/dev/infiniband/uverbs") == std::string::npos)
            continue;
        const uintptr_t start = std::stoull(line, nullptr, 16);
        const uintptr_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as text
        rings.emplace_back(reinterpret_cast<uint8_t *>(start), end - start);
    }
    return rings;
}

Rules::Rules() : a(variable("HOST_A")), b(variable("HOST_B")) {}

void Rules::connect(ibv_qp_type type, ibv_srq *far_srq, int far_entries)
{
    near = &endpoints.emplace_back(a, type);
    far = &endpoints.emplace_back(b, type, far_srq, far_entries);
    near->connect(*far);
    far->connect(*near);
}
