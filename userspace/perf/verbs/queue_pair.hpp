// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "perf/traffic/flow.hpp"
#include "perf/verbs/device.hpp"

namespace rxeflow::perf {

struct QueueShape {
    Transport transport = Transport::rc;
    std::uint32_t sends = 0;
    std::uint32_t receives = 0;
    ibv_cq *cq = nullptr;
    ibv_srq *srq = nullptr;
};

// The path MTU in bytes. Throws if the settings ask for more than a port has.
std::uint32_t agree_mtu(const QpSettings &settings, const Contact &local, const Contact &peer);

// The device must outlive it.
class QueuePair {
public:
    QueuePair(const Device &device, const QueueShape &shape);

    // From the reset state to ready. Receives may be posted after it.
    void connect(const QpSettings &settings, const Contact &peer, std::uint32_t peer_qpn);
    void move_to(ibv_qp_state state);

    void post_send(std::uint64_t id, const Request &request, const Region &region);
    // Goes to the shared receive queue, if there is one.
    void post_receive(std::uint64_t id, ibv_sge buffer);

    [[nodiscard]] std::uint32_t number() const { return qp_->qp_num; }

private:
    void modify(ibv_qp_attr &attributes, int mask);
    void initialise();
    void make_ready_to_receive(const QpSettings &settings, const Contact &peer);
    void make_ready_to_send(const QpSettings &settings, const Contact &peer);
    [[nodiscard]] std::uint8_t reads_in_flight(const QpSettings &settings,
                                               const Contact &peer) const;
    void set_target(ibv_send_wr &work, const Request &request) const;

    const Device *device_;
    QueueShape shape_;
    Owned<ibv_ah> ud_path_;
    Owned<ibv_qp> qp_;
    std::uint32_t peer_qpn_ = 0;
    std::uint32_t peer_rkey_ = 0;
    std::uint64_t peer_base_ = 0;
};

} // namespace rxeflow::perf
