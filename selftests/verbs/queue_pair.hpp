// SPDX-License-Identifier: GPL-2.0
// An RC queue pair's state changes.
#pragma once

#include <cstdint>

#include "host.hpp"

struct Attributes {
    uint8_t timeout;
    uint8_t retry;
    uint8_t rnr_retry;
    uint8_t rnr_timer;
    uint8_t reads;
    ibv_mtu mtu;
};

class QueuePair {
public:
    QueuePair(const Host &host, uint32_t depth);

    // From reset to ready-to-send.
    void connect(const QueuePair &peer, const Attributes &attributes, uint32_t send_psn,
                 uint32_t receive_psn);
    void move_to(ibv_qp_state state);
    // Fails unless ibv_query_qp gives the attributes that were set.
    ibv_qp_state query() const;
    ibv_qp *get() const { return qp_.get(); }

private:
    void modify(ibv_qp_attr &attr, ibv_qp_state state, int mask);

    const Host &host_;
    Owned<ibv_qp> qp_{nullptr, ibv_destroy_qp};
    Attributes attributes_{};
};
