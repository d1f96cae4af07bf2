// SPDX-License-Identifier: GPL-2.0
// The engine's requester and responder, with queues and memory in place of the kernel's.
#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <optional>
#include <vector>

#include <rdma/rdma_user_rxe.h>

extern "C" {
#include "rxe_engine/transport/requester.h"
#include "rxe_engine/transport/responder.h"
}

namespace engine {

using Bytes = std::vector<u8>;

// Each QP has one region, which starts at address 0.
constexpr u32 key = 0x1234;
constexpr u32 every_right = 0x30f;
constexpr u32 max_sges = 4;

// One slot of a send queue.
struct Work {
    Work(rxn_work work, const std::vector<rxn_sge> &local = {}, u64 remote_addr = 0, u32 flags = 0);

    rxe_send_wqe &wqe() { return *reinterpret_cast<rxe_send_wqe *>(slot.data()); }
    u8 *data() { return slot.data() + sizeof(rxe_send_wqe); }

    Bytes slot = Bytes(sizeof(rxe_send_wqe) + max_sges * sizeof(rxn_sge));
};

struct Completion {
    u64 wr_id;
    u8 status;
    u32 len;
    u32 immediate;
};

// A packet with the payload that it points to.
struct Packet : rxn_packet {
    Packet(u8 opcode, u32 psn, u32 len = 0, rxn_sge remote = {});
    // Throws if it is malformed.
    explicit Packet(const Bytes &wire);

    [[nodiscard]] Bytes wire() const;

    Bytes data;
};

Packet acknowledgement(u32 psn, u8 syndrome = RXF_SYNDROME_ACK_UNLIMITED);

} // namespace engine

struct rxn_qp {
    explicit rxn_qp(rxn_service service = RXN_RC, u32 first_psn = 0, u32 mtu = 1024, u8 depth = 4);
    rxn_qp(const rxn_qp &) = delete;
    rxn_qp &operator=(const rxn_qp &) = delete;
    ~rxn_qp();

    // Both number their requests from 0.
    void post(engine::Work work);
    void post_receive(const std::vector<rxn_sge> &sges);

    void advance();
    std::optional<engine::Packet> next_request();
    std::optional<engine::Packet> next_response();
    std::vector<engine::Packet> requests();
    std::vector<engine::Packet> responses();
    // For a request, RXN_TAKEN unless UC has dropped it.
    rxn_verdict receive(const engine::Packet &packet);

    rxn_attr attr;
    rxn_requester requester{};
    rxn_responder responder{};
    std::vector<rxn_result> results;
    u32 max_payload;
    bool takes_large = false;
    u64 now_ns = NSEC_PER_SEC;

    engine::Bytes memory = engine::Bytes(1 << 16);
    u32 rights = engine::every_right;
    bool key_is_valid = true;

    std::deque<engine::Work> send_queue;
    std::deque<rxn_receive> receive_queue;
    u64 posted_sends = 0;
    u64 posted_receives = 0;
    std::vector<engine::Completion> sent;
    std::vector<engine::Completion> received;
    std::optional<rxn_fault> fault;
    std::array<unsigned, RXN_COUNTERS> counters{};
};
