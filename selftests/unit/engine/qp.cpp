// SPDX-License-Identifier: GPL-2.0
#include "qp.hpp"

#include <algorithm>
#include <stdexcept>

namespace engine {

Work::Work(rxn_work work, const std::vector<rxn_sge> &local, u64 remote_addr, u32 flags)
{
    rxe_send_wr &wr = wqe().wr;

    wr.opcode = work;
    wr.send_flags = flags;
    if (work == RXN_WR_FETCH_ADD || work == RXN_WR_COMPARE_SWAP)
        wr.wr.atomic = {.remote_addr = remote_addr, .rkey = key};
    else if (work == RXN_WR_FLUSH)
        wr.wr.flush = {.remote_addr = remote_addr, .rkey = key, .type = 1};
    else
        wr.wr.rdma = {.remote_addr = remote_addr, .rkey = key};
    wqe().dma.num_sge = local.size();
    std::ranges::copy(local, reinterpret_cast<rxn_sge *>(data()));
}

Packet::Packet(u8 opcode, u32 psn, u32 len, rxn_sge remote)
    : rxn_packet{.len = len,
                 .psn = psn,
                 .traits = rxn_traits(opcode),
                 .opcode = opcode,
                 .remote = remote,
                 .ack_request = true},
      data(len, 0xab)
{
}

Packet::Packet(const Bytes &wire) : rxn_packet{}
{
    if (rxn_packet_parse(this, wire.data(), wire.size()) != 0)
        throw std::runtime_error("a packet is malformed");
    data.assign(payload.bytes + payload.offset, payload.bytes + payload.offset + len);
    payload = {};
}

Bytes Packet::wire() const
{
    Bytes wire(rxn_packet_len(this));
    std::ranges::copy(data, rxn_packet_write(this, wire.data()));
    return wire;
}

Packet acknowledgement(u32 psn, u8 syndrome)
{
    Packet packet(RXF_OP_ACK, psn);
    packet.syndrome = syndrome;
    return packet;
}

} // namespace engine

rxn_qp::rxn_qp(rxn_service service, u32 first_psn, u32 mtu, u8 depth)
    : attr{.mtu = mtu,
           .access = engine::every_right,
           .tick_ns = NSEC_PER_MSEC,
           .service = static_cast<u8>(service),
           .max_rd_atomic = depth,
           .max_dest_rd_atomic = depth,
           .timeout = 14,
           .retry_cnt = 7,
           .rnr_retry = 7,
           .min_rnr_timer = 1},
      results(depth), max_payload(mtu)
{
    requester.qp = responder.qp = this;
    requester.attr = responder.attr = &attr;
    rxn_requester_start(&requester, first_psn);
    rxn_responder_start(&responder, first_psn, results.data(), depth);
    requester.window = 2048;
    requester.fetching = true;
}

rxn_qp::~rxn_qp()
{
    while (requester.head != nullptr)
        kfree(rxn_requester_pop(&requester));
}

void rxn_qp::post(engine::Work work)
{
    work.wqe().wr.wr_id = posted_sends++;
    send_queue.push_back(std::move(work));
    advance();
}

void rxn_qp::post_receive(const std::vector<rxn_sge> &sges)
{
    engine::Bytes slot(sizeof(rxe_recv_wqe) + sges.size() * sizeof(rxn_sge));
    auto &wqe = *reinterpret_cast<rxe_recv_wqe *>(slot.data());

    wqe.wr_id = posted_receives++;
    wqe.dma.num_sge = sges.size();
    std::ranges::copy(sges, reinterpret_cast<rxn_sge *>(slot.data() + sizeof(wqe)));
    rxn_receive_copy(&receive_queue.emplace_back(), slot.data(), engine::max_sges);
}

void rxn_qp::advance()
{
    while (rxn_requester_advance(&requester, now_ns)) {
    }
}

std::optional<engine::Packet> rxn_qp::next_request()
{
    for (advance(); rxn_requester_ready(&requester, now_ns) != 0; advance()) {
        rxn_packet packet{};
        rxn_requester_next(&requester, &packet, max_payload);
        engine::Bytes wire(rxn_packet_len(&packet));
        if (rxn_requester_read(&requester, &packet, rxn_packet_write(&packet, wire.data()))) {
            rxn_requester_sent(&requester, &packet, now_ns);
            advance();
            return engine::Packet(wire);
        }
    }
    return std::nullopt;
}

std::optional<engine::Packet> rxn_qp::next_response()
{
    while (rxn_responder_ready(&responder) != 0) {
        rxn_packet packet{};
        rxn_responder_next(&responder, &packet, max_payload);
        engine::Bytes wire(rxn_packet_len(&packet));
        if (rxn_responder_read(&responder, &packet, rxn_packet_write(&packet, wire.data()))) {
            rxn_responder_sent(&responder, &packet);
            return engine::Packet(wire);
        }
    }
    return std::nullopt;
}

std::vector<engine::Packet> rxn_qp::requests()
{
    std::vector<engine::Packet> packets;
    while (auto packet = next_request())
        packets.push_back(std::move(*packet));
    return packets;
}

std::vector<engine::Packet> rxn_qp::responses()
{
    std::vector<engine::Packet> packets;
    while (auto packet = next_response())
        packets.push_back(std::move(*packet));
    return packets;
}

rxn_verdict rxn_qp::receive(const engine::Packet &packet)
{
    const engine::Bytes wire = packet.wire();
    const std::array<u8, RXN_GRH_LEN> grh{0x60};
    rxn_packet parsed{};

    if (rxn_packet_parse(&parsed, wire.data(), wire.size()) != 0)
        return RXN_MISFIT;
    parsed.large = takes_large;
    if ((parsed.traits & RXN_DETH) != 0)
        return rxn_responder_datagram(&responder, &parsed, grh.data()) ? RXN_TAKEN : RXN_MISFIT;
    if ((parsed.traits & RXN_RESPONSE) == 0)
        return rxn_responder_receive(&responder, &parsed) ? RXN_TAKEN : RXN_MISFIT;

    const rxn_verdict verdict = rxn_requester_receive(&requester, &parsed, now_ns);
    advance();
    return verdict;
}

void rxn_qp_count(rxn_qp *qp, rxn_counter counter)
{
    qp->counters.at(counter)++;
}

void rxn_qp_fail(rxn_qp *qp, rxn_fault fault)
{
    qp->fault = qp->fault.value_or(fault);
    qp->requester.failed = true;
    qp->responder.failed = true;
}

rxn_send *rxn_sq_fetch(rxn_qp *qp)
{
    const rxn_send_limits limits = {engine::max_sges, engine::max_sges * sizeof(rxn_sge),
                                    qp->attr.service, false};
    if (qp->send_queue.empty())
        return nullptr;
    rxn_send *send = rxn_send_copy(qp->send_queue.front().slot.data(), &limits);
    qp->send_queue.pop_front();
    return send;
}

void rxn_sq_complete(rxn_qp *qp, const rxn_send *send)
{
    if (send->wr_id != qp->sent.size() || (!qp->sent.empty() && qp->sent.back().status != 0))
        throw std::runtime_error("a request completed out of turn, or after an error");
    qp->sent.push_back({send->wr_id, send->status, send->len, 0});
}

bool rxn_rq_fetch(rxn_qp *qp, rxn_receive *receive)
{
    if (qp->receive_queue.empty())
        return false;
    *receive = qp->receive_queue.front();
    qp->receive_queue.pop_front();
    return true;
}

void rxn_rq_complete(rxn_qp *qp, const rxn_receive *receive, u32 len, const rxn_packet *last)
{
    if (receive->wr_id != qp->received.size() || (last == nullptr) == (receive->status == 0))
        throw std::runtime_error("a receive completed out of turn, or with the wrong status");
    qp->received.push_back(
        {receive->wr_id, receive->status, len, last != nullptr ? last->immediate : 0});
}

bool rxn_memory_check(rxn_qp *qp, const rxn_sge *range, u32 access)
{
    return qp->key_is_valid && range->key == engine::key &&
           (access & engine::every_right & ~qp->rights) == 0 &&
           ((access & RXN_ACCESS_WHOLE) != 0 ||
            (range->addr <= qp->memory.size() && range->len <= qp->memory.size() - range->addr));
}

bool rxn_memory_read(rxn_qp *qp, const rxn_sge *range, u32 access, u8 *to)
{
    if (!rxn_memory_check(qp, range, access))
        return false;
    std::copy_n(qp->memory.data() + range->addr, range->len, to);
    return true;
}

bool rxn_memory_write(rxn_qp *qp, const rxn_sge *range, u32 access, const rxn_data *from)
{
    if ((access & (RXN_ACCESS_LOCAL_WRITE | RXN_ACCESS_REMOTE_WRITE)) == 0)
        throw std::runtime_error("a write asked for no right");
    if (!rxn_memory_check(qp, range, access))
        return false;
    std::copy_n(from->bytes + from->offset, range->len, qp->memory.data() + range->addr);
    return true;
}

bool rxn_memory_atomic(rxn_qp *qp, const rxn_packet *request, u64 *original)
{
    if (request->opcode == RXF_OP_ATOMIC_WRITE)
        return rxn_memory_write(qp, &request->remote, RXN_ACCESS_REMOTE_WRITE, &request->payload);
    if (!rxn_memory_check(qp, &request->remote, RXN_ACCESS_REMOTE_ATOMIC))
        return false;

    u64 &word = *reinterpret_cast<u64 *>(&qp->memory[request->remote.addr]);
    *original = word;
    if (request->opcode == RXF_OP_FETCH_ADD)
        word += request->operand;
    else if (word == request->compare)
        word = request->operand;
    return true;
}

bool rxn_memory_flush(rxn_qp *qp, const rxn_sge *range, u32 access)
{
    return rxn_memory_check(qp, range, access);
}

bool rxn_key_invalidate(rxn_qp *qp, u32 key, bool /*remote*/)
{
    qp->key_is_valid = qp->key_is_valid && key != engine::key;
    return key == engine::key;
}

bool rxn_key_bind(rxn_qp * /*qp*/, const rxn_send * /*send*/)
{
    return true;
}
