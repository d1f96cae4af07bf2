// SPDX-License-Identifier: GPL-2.0
#include "ends.hpp"

#include <memory>
#include <stdexcept>

namespace {

std::unique_ptr<Bytes> own(void *packet)
{
    return std::unique_ptr<Bytes>(static_cast<Bytes *>(packet));
}

} // namespace

Bytes encode(const rxf_wire &wire)
{
    Bytes packet(rxf_wire_len(&wire));
    rxf_wire_write(&wire, packet.data());
    return packet;
}

rxf_wire decode(const Bytes &packet)
{
    rxf_wire wire{};
    if (rxf_wire_parse(&wire, packet.data(), packet.size()) < 0)
        throw std::invalid_argument("not a private packet");
    return wire;
}

Bytes returned_header(const Bytes &packet)
{
    const Bytes stump(packet.begin(), packet.begin() + RXF_WIRE_SHORT_LEN);
    rxf_wire wire{};
    if (rxf_wire_parse_trimmed(&wire, stump.data(), stump.size()) != 0)
        throw std::invalid_argument("not a data packet");
    wire.opcode = RXF_WIRE_RETURNED;
    return encode(wire);
}

Sender::Sender(u32 epoch, u64 now)
{
    state.rtt.metrics = &metrics;
    rxf_sender_start(&state, epoch, overhead, now);
}

Sender::~Sender()
{
    restart(0, 0);
    rxf_sender_shrink(&state);
}

void Sender::restart(u32 epoch, u64 now)
{
    rxf_sender_abandon(&state);
    reclaim();
    rxf_sender_start(&state, epoch, overhead, now);
}

void Sender::reclaim()
{
    while (own(rxf_sender_reclaim(&state))) {
    }
}

bool Sender::add(const Bytes &message, u32 room)
{
    Bytes *copy = std::make_unique<Bytes>(message).release();
    if (rxf_sender_add(&state, copy, message.size(), room) > 0)
        return true;
    own(copy);
    return false;
}

std::optional<Bytes> Sender::transmit(u64 now, u32 window)
{
    u32 seq = 0;
    if (!rxf_sender_next(&state, &seq))
        return {};
    if (state.inflight_bytes >= window && !rxf_sender_is_overdue(&state, seq))
        return {};

    resends += seq == state.unsent ? 0 : 1;
    const u8 path = rxf_paths_pick(&state.paths, seq != state.unsent);
    rxf_wire wire{};
    rxf_sender_transmit(&state, seq, path, window, seq + 1 == state.end, &wire, now);

    const rxf_slot &slot = *rxf_sender_slot(&state, seq);
    const Bytes &message = *static_cast<Bytes *>(slot.packet);
    Bytes packet = encode(wire);
    packet.insert(packet.end(), message.begin() + slot.offset, message.end());
    packet.resize(RXF_WIRE_DATA_LEN + slot.len);
    return packet;
}

rxf_feedback_verdict Sender::receive(const Bytes &packet, u64 now)
{
    rxf_wire wire{};
    if (rxf_wire_parse(&wire, packet.data(), packet.size()) < 0)
        return RXF_FEEDBACK_STALE;
    if (wire.opcode == RXF_WIRE_RETURNED)
        return rxf_sender_trimmed(&state, &wire, &learned, now) ? RXF_FEEDBACK_OK
                                                                : RXF_FEEDBACK_STALE;

    const rxf_feedback_verdict verdict = rxf_sender_feedback(&state, &wire.feedback, &learned, now);
    reclaim();
    return verdict;
}

bool Sender::expire(u64 now)
{
    return rxf_sender_expire(&state, &learned, now);
}

Receiver::~Receiver()
{
    discard();
    rxf_receiver_shrink(&state);
}

void Receiver::discard()
{
    while (own(rxf_receiver_discard(&state))) {
    }
}

void Receiver::join(const Bytes &packet)
{
    if ((packet[1] & RXF_DATA_JOIN) == 0)
        joining.clear();
    joining.insert(joining.end(), packet.begin() + RXF_WIRE_DATA_LEN, packet.end());
    if ((packet[1] & RXF_DATA_MORE) != 0)
        return;
    joining.resize(joining.size() / 4 * 4);
    delivered.push_back(joining);
}

std::optional<rxf_arrival> Receiver::receive(const Bytes &packet, u64 now, bool marked)
{
    rxf_wire wire{};
    if (rxf_wire_parse(&wire, packet.data(), packet.size()) < 0)
        return {};

    const rxf_epoch_verdict epoch = rxf_receiver_epoch(&state, &wire.data, now);
    if (epoch == RXF_EPOCH_STALE)
        return {};
    if (epoch == RXF_EPOCH_NEW) {
        discard();
        rxf_receiver_start(&state, &wire.data);
    }

    Bytes *copy = std::make_unique<Bytes>(packet).release();
    const rxf_arrival arrival = rxf_receiver_accept(&state, &wire, copy, marked, now);
    if (arrival == RXF_ARRIVAL_HELD)
        return arrival;
    own(copy);

    if (arrival == RXF_ARRIVAL_NEXT) {
        join(packet);
        while (const auto next = own(rxf_receiver_pop(&state)))
            join(*next);
    }
    return arrival;
}

bool Receiver::owes_feedback(u64 now) const
{
    return state.feedback_ns != 0 && state.feedback_ns <= now;
}

Bytes Receiver::feedback(u64 now, u32 sack_room)
{
    rxf_wire wire{.opcode = RXF_WIRE_FEEDBACK};
    rxf_receiver_feedback(&state, &wire.feedback, sack_room, now);
    return encode(wire);
}
