// SPDX-License-Identifier: GPL-2.0
#include "connection.hpp"

#include <algorithm>
#include <stdexcept>

namespace engine {
namespace {

constexpr u32 memory_bytes = 1 << 19;
constexpr unsigned max_timeouts = 100;

void require(bool condition, const char *what)
{
    if (!condition)
        throw std::runtime_error(what);
}

template <typename Visit> void for_each_byte(const std::vector<rxn_sge> &sges, Visit visit)
{
    u32 offset = 0;
    for (const rxn_sge &sge : sges) {
        for (u32 i = 0; i < sge.len; i++)
            visit(sge.addr + i, offset++);
    }
}

} // namespace

Connection::End::End(u32 first_psn, u32 mtu, u8 depth) : qp(RXN_RC, first_psn, mtu, depth)
{
    qp.memory.assign(memory_bytes, 0);
    expected = qp.memory;
}

Connection::Connection(Choose choose) : choose_(std::move(choose))
{
    const u32 first_psn = RXF_PSN_MASK - choose_(1000);
    const u32 mtu = 256 << choose_(2);
    const u8 depth = 1 << choose_(4);
    const bool large = choose_(1) != 0;

    for (int i = 0; i < 2; i++) {
        rxn_qp &qp = ends_.emplace_back(first_psn, mtu, depth).qp;
        qp.requester.window = 4 << choose_(9);
        qp.takes_large = large;
    }
}

// Up to three parts, some of them empty, with a byte between them that must stay 0.
std::vector<rxn_sge> Connection::allocate(End &end, u32 len)
{
    std::vector<rxn_sge> sges;
    for (u32 parts = 1 + choose_(2); parts != 0; parts--) {
        const u32 part = parts == 1 ? len : choose_(len);
        sges.push_back({end.used, part, key});
        end.used += part + 1;
        len -= part;
    }
    return sges;
}

void Connection::post_transfer(End &from, End &to, rxn_work work, u32 len)
{
    const std::vector<rxn_sge> local = allocate(from, len);
    std::vector<rxn_sge> remote = {{to.used, len, key}};
    const bool is_read = work == RXN_WR_READ;
    const u32 salt = from.used;

    if (work == RXN_WR_SEND || work == RXN_WR_SEND_IMM)
        remote = allocate(to, len);
    else
        to.used += len + 1;
    if (work != RXN_WR_WRITE && !is_read) {
        to.late_receives.push_back(work == RXN_WR_WRITE_IMM ? std::vector<rxn_sge>() : remote);
        to.receive_lengths.push_back(len);
    }

    const auto fill = [&](End &end, const std::vector<rxn_sge> &sges, bool is_source) {
        for_each_byte(sges, [&](u64 addr, u32 offset) {
            end.expected[addr] = 1 + (salt + offset) % 251;
            if (is_source)
                end.qp.memory[addr] = end.expected[addr];
        });
    };
    fill(from, local, !is_read);
    fill(to, remote, is_read);
    from.qp.post(Work(work, local, remote[0].addr, choose_(7) == 0 ? RXN_FENCE : 0));
}

void Connection::post_atomic(End &from, End &to)
{
    const std::vector<rxn_sge> local = allocate(from, sizeof(u64));
    const bool swaps = choose_(1) != 0;
    Work work(swaps ? RXN_WR_COMPARE_SWAP : RXN_WR_FETCH_ADD, local);

    for_each_byte(local, [&](u64 addr, u32 offset) {
        from.expected[addr] = reinterpret_cast<const u8 *>(&to.counter)[offset];
    });
    work.wqe().wr.wr.atomic.compare_add = swaps ? to.counter : 0x10203;
    to.counter += 0x10203;
    work.wqe().wr.wr.atomic.swap = to.counter;
    std::memcpy(to.expected.data(), &to.counter, sizeof(u64));
    from.qp.post(std::move(work));
}

void Connection::post()
{
    const u32 side = choose_(1);
    End &from = ends_[side];
    End &to = ends_[1 - side];
    const u32 len = choose_(63) == 63 ? choose_(200000) : choose_(5000) >> choose_(13);
    const u32 kind = choose_(7);

    if (std::max(from.used, to.used) + len + 16 > memory_bytes)
        return;
    if (kind <= RXN_WR_READ)
        post_transfer(from, to, static_cast<rxn_work>(kind), len);
    else if (kind == 5)
        post_atomic(from, to);
    else
        from.qp.post(Work(kind == 6 ? RXN_WR_FLUSH : RXN_WR_BIND));
}

bool Connection::transmit(End &end, u32 count)
{
    const size_t before = end.outbound.size();
    for (; count != 0; count--) {
        const size_t size = end.outbound.size();
        if (auto packet = end.qp.next_request())
            end.outbound.push_back(std::move(*packet));
        if (auto packet = end.qp.next_response())
            end.outbound.push_back(std::move(*packet));
        if (end.outbound.size() == size)
            break;
    }
    return end.outbound.size() != before;
}

bool Connection::carry(End &from, End &to, u32 count)
{
    const bool any = !from.outbound.empty();
    for (; count != 0 && !from.outbound.empty(); count--) {
        to.qp.receive(from.outbound.front());
        from.outbound.pop_front();
    }
    require(!to.qp.fault, "a QP has failed");
    return any;
}

void Connection::time_out(End &end, bool probe)
{
    end.qp.now_ns += NSEC_PER_SEC;
    rxn_requester_rewind(&end.qp.requester, probe, end.qp.now_ns);
}

void Connection::step()
{
    const u32 side = choose_(1);
    End &end = ends_[side];
    std::deque<Packet> &queue = end.outbound;
    const u32 event = choose_(23);
    const auto any_packet = [&] { return queue.begin() + choose_(queue.size() - 1); };

    if (event < 3) {
        post();
    } else if (event < 9) {
        end.qp.max_payload = end.qp.attr.mtu << (end.qp.takes_large ? choose_(4) : 0);
        transmit(end, 1U << choose_(7));
    } else if (event < 16) {
        carry(end, ends_[1 - side], 1U << choose_(7));
    } else if (event < 18 && !end.late_receives.empty()) {
        end.qp.post_receive(end.late_receives.front());
        end.late_receives.pop_front();
    } else if (event == 18) {
        time_out(end, choose_(1) != 0);
    } else if (event == 19) {
        rxn_responder_rewind(&end.qp.responder, end.qp.responder.psn - choose_(300), false);
    } else if (event == 20 && !queue.empty()) {
        queue.erase(any_packet());
    } else if (event == 21 && !queue.empty()) {
        const Packet copy = *any_packet();
        queue.insert(any_packet(), copy);
    } else if (event == 22 && !queue.empty()) {
        const auto first = any_packet();
        std::iter_swap(first, any_packet());
    } else {
        end.qp.now_ns += NSEC_PER_MSEC;
    }
}

void Connection::check(const End &end)
{
    require(end.qp.memory == end.expected, "memory is wrong");
    require(end.qp.received.size() == end.receive_lengths.size(), "a message was not received");
    for (const Completion &completion : end.qp.received)
        require(completion.len == end.receive_lengths[completion.wr_id], "a length is wrong");
}

unsigned Connection::finish()
{
    unsigned timeouts = 0;
    const auto is_busy = [](const End &end) { return end.qp.sent.size() != end.qp.posted_sends; };

    for (End &end : ends_) {
        for (; !end.late_receives.empty(); end.late_receives.pop_front())
            end.qp.post_receive(end.late_receives.front());
    }
    while (std::ranges::any_of(ends_, is_busy)) {
        bool moved = false;
        for (int side = 0; side < 2; side++) {
            ends_[side].qp.now_ns += NSEC_PER_MSEC;
            moved = transmit(ends_[side], 16) || moved;
            moved = carry(ends_[side], ends_[1 - side], U32_MAX) || moved;
        }
        if (moved)
            continue;
        require(++timeouts < max_timeouts, "the connection is stuck");
        for (End &end : ends_)
            time_out(end, false);
    }
    std::ranges::for_each(ends_, check);
    return timeouts;
}

} // namespace engine
