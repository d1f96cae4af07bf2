// SPDX-License-Identifier: GPL-2.0
// Two hosts and what a test of the verbs' rules makes on them. HOST_A and HOST_B give their
// addresses.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include <gtest/gtest.h>

#include "host.hpp"

constexpr unsigned full_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                 IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC |
                                 IBV_ACCESS_MW_BIND;
constexpr uint32_t test_qkey = 0x1234;

struct Buffer {
    Buffer(ibv_pd *pd, size_t size, uint8_t fill, unsigned access = full_access);

    [[nodiscard]] uint64_t address() const { return reinterpret_cast<uintptr_t>(bytes.data()); }
    [[nodiscard]] ibv_sge sge(uint32_t length, size_t offset = 0) const;
    [[nodiscard]] size_t count(uint8_t value) const;

    std::vector<uint8_t> bytes;
    Owned<ibv_mr> mr{nullptr, ibv_dereg_mr};
};

// A QP with a CQ of its own.
struct Endpoint {
    Endpoint(const Host &owner, ibv_qp_type type, ibv_srq *srq = nullptr, int cq_entries = 255);

    // From reset to ready-to-send. A UD QP ignores `peer`.
    void connect(const Endpoint &peer);
    void move_to(ibv_qp_state state, int mask = 0) const;
    [[nodiscard]] ibv_qp_state state() const;

    void post(ibv_send_wr request, std::vector<ibv_sge> sges = {}) const;
    void post_receive(std::vector<ibv_sge> sges) const;
    // These wait for a completion, and throw if none comes.
    ibv_wc completion() const;
    ibv_wc_status run(const ibv_send_wr &request, std::vector<ibv_sge> sges = {}) const;

    const Host &host;
    Owned<ibv_cq> cq{nullptr, ibv_destroy_cq};
    Owned<ibv_qp> qp{nullptr, ibv_destroy_qp};
};

ibv_send_wr request_of(ibv_wr_opcode opcode, uint64_t address = 0, uint32_t rkey = 0);
ibv_ah_attr path_between(const Host &from, const Host &to);
// Throws unless that becomes true in time.
void await(const std::function<bool()> &condition);
// Waits for an asynchronous event of that type, and passes over others.
void await_event(const Host &host, ibv_event_type type);
// The memory of all rings that this process has mapped.
std::vector<std::span<uint8_t>> mapped_rings();

class Rules : public testing::Test {
protected:
    Rules();

    // Makes `near` and `far` a new pair.
    void connect(ibv_qp_type type = IBV_QPT_RC, ibv_srq *far_srq = nullptr, int far_entries = 255);

    Host a;
    Host b;
    Buffer local{a.pd.get(), 4096, 1};
    Buffer remote{b.pd.get(), 4096, 2};
    std::deque<Endpoint> endpoints;
    Endpoint *near = nullptr;
    Endpoint *far = nullptr;
};
