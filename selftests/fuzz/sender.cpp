// SPDX-License-Identifier: GPL-2.0
// The sender: alone under forged feedback, and with an honest receiver over a hostile network.
#include "recovery/ends.hpp"
#include "target.hpp"

#include <algorithm>
#include <deque>

namespace {

// The totals match the slots, and a packet that is not acknowledged is never forgotten.
void audit(const rxf_sender &state)
{
    REQUIRE(state.unacked - state.head <= state.unsent - state.head);
    REQUIRE(state.unsent - state.head <= state.end - state.head);
    REQUIRE(state.end - state.head <= state.capacity && state.capacity <= RXF_WINDOW_PACKETS);

    u32 inflight_bytes = 0;
    u32 lost = 0;
    for (u32 seq = state.unacked; seq != state.end; seq++) {
        const rxf_slot &slot = *rxf_sender_slot(&state, seq);
        REQUIRE((slot.state == RXF_SLOT_UNSENT) == (rxf_seq_diff(seq, state.unsent) >= 0));
        inflight_bytes += slot.state == RXF_SLOT_INFLIGHT ? slot.len + state.overhead : 0;
        lost += slot.state == RXF_SLOT_LOST;
    }
    REQUIRE(state.inflight_bytes == inflight_bytes && state.lost == lost);
    REQUIRE(state.unacked == state.unsent || lost != 0 ||
            rxf_sender_deadline_ns(&state) != U64_MAX);
}

// What the two trials share: the sender's own host.
class SenderTrial {
protected:
    explicit SenderTrial(Script &script)
        : script_(script), now_(script.scaled(1, 1ULL << 50)), sender_(script.around(0), now_)
    {
        rxf_paths_resize(&sender_.state.paths, script.scaled(1, RXF_PATHS_MAX));
    }

    void add_messages()
    {
        const u32 len = 4 * script_.scaled(4, 1040);
        const u32 room = script_.scaled(256, 4200);
        for (u64 count = script_.scaled(1, 16); count != 0; count--) {
            Bytes message(len);
            put_unaligned_be32(added_.size(), message.data());
            put_unaligned_be32(~added_.size(), &message[len - sizeof(u32)]);
            if (sender_.add(message, room))
                added_.push_back(std::move(message));
        }
    }

    std::optional<Bytes> transmit(u32 window)
    {
        const u64 last_tick = sender_.state.last_tick;
        std::optional<Bytes> packet = sender_.transmit(now_, window);
        if (packet) {
            REQUIRE(sender_.state.last_tick > last_tick);
            REQUIRE(decode(*packet).path < sender_.state.paths.count);
        }
        return packet;
    }

    // A timer that was due again at once would never let go of the CPU.
    void expire()
    {
        sender_.expire(now_);
        REQUIRE(rxf_sender_deadline_ns(&sender_.state) > now_);
    }

    Script &script_;
    u64 now_;
    Sender sender_;
    std::vector<Bytes> added_;
};

class ForgedFeedback : SenderTrial {
public:
    explicit ForgedFeedback(Script &script) : SenderTrial(script) {}

    void step()
    {
        now_ += script_.nanoseconds();
        switch (script_.between(0, 9)) {
        case 0:
            add_messages();
            break;
        case 1:
        case 2:
            send_some();
            break;
        case 3:
            expire();
            break;
        case 4:
            sender_.receive(encode(any_returned_header()), now_);
            break;
        case 5:
            reconfigure();
            break;
        default:
            hear({.opcode = RXF_WIRE_FEEDBACK, .feedback = any_feedback()});
        }
        audit(sender_.state);
    }

private:
    void send_some()
    {
        const u32 window = script_.scaled(1, RXF_CC_MAX_WINDOW);
        for (u64 count = script_.between(1, 32); count != 0 && transmit(window); count--) {
        }
    }

    void reconfigure()
    {
        if (script_.flag())
            rxf_paths_resize(&sender_.state.paths, script_.scaled(1, RXF_PATHS_MAX));
        if (script_.flag())
            rxf_sender_paused(&sender_.state, now_);
        rxf_sender_shrink(&sender_.state);
    }

    u32 any_epoch() { return sender_.state.epoch + (script_.between(0, 31) == 31); }

    u32 any_seq()
    {
        const rxf_sender &state = sender_.state;
        return script_.around(script_.flag() ? state.unacked : state.unsent);
    }

    rxf_wire any_returned_header()
    {
        return {.opcode = RXF_WIRE_RETURNED,
                .flags = script_.any<u8>(),
                .data = {any_epoch(), {any_seq()}}};
    }

    rxf_feedback any_feedback()
    {
        const rxf_sender &state = sender_.state;
        rxf_feedback feedback{.epoch = any_epoch(),
                              .ack = any_seq(),
                              .echo = script_.around(state.last_tick),
                              .delay = u32(script_.scaled(0, U32_MAX)),
                              .arrivals = u16(script_.around(state.arrivals)),
                              .marks = u16(script_.around(state.marks)),
                              .timestamp = script_.any<u32>(),
                              .flags = script_.any<u8>(),
                              .marked_path = script_.any<u8>(),
                              .sack_len = u8(script_.scaled(0, RXF_SACK_MAX_LEN))};
        std::ranges::fill(feedback.sack, script_.any<u8>());
        feedback.sack[0] = script_.any<u8>();
        return feedback;
    }

    void hear(const rxf_wire &wire)
    {
        const rxf_sender before = sender_.state;
        const rxf_feedback_verdict verdict = sender_.receive(encode(wire), now_);
        const rxf_sender &after = sender_.state;
        REQUIRE(after.unacked == (verdict == RXF_FEEDBACK_OK ? wire.feedback.ack : before.unacked));
        REQUIRE(after.unacked - before.unacked <= before.unsent - before.unacked);
        REQUIRE(after.inflight_bytes <= before.inflight_bytes);
        REQUIRE(verdict == RXF_FEEDBACK_OK ||
                (after.lost == before.lost && after.quiet_ns == before.quiet_ns));
        if (verdict == RXF_FEEDBACK_AMNESIA)
            sender_.restart(script_.around(after.epoch), now_);
    }
};

// The network drops, repeats, reorders, marks and trims at will. Then it mends, and every message
// must have been delivered once, whole and in order.
class HostileNetwork : SenderTrial {
public:
    explicit HostileNetwork(Script &script)
        : SenderTrial(script), window_(script.scaled(1, RXF_CC_MAX_WINDOW)),
          sack_room_(script.scaled(0, RXF_SACK_MAX_LEN))
    {
    }

    void step()
    {
        // Stamps tell old from new only within their wrap, which no packet outlives.
        now_ += script_.scaled(0, 50 * ms);
        switch (script_.between(0, 9)) {
        case 0:
            add_messages();
            break;
        case 1:
        case 2:
            send_all();
            break;
        case 3:
            expire();
            break;
        case 4:
            if (script_.between(0, 3) == 0)
                receiver_.discard();
            break;
        default:
            for (u64 count = script_.between(1, 8); count != 0 && !in_transit_.empty(); count--)
                mistreat(in_transit_.begin() + script_.scaled(0, in_transit_.size() - 1));
        }
        audit(sender_.state);
    }

    void mend()
    {
        for (u32 rounds = 0; !rxf_sender_empty(&sender_.state); rounds++) {
            REQUIRE(rounds < 4 * RXF_WINDOW_PACKETS);
            send_all();
            now_ += RXF_FEEDBACK_DELAY_NS;
            if (in_transit_.empty())
                wait_for_timers();
            for (; !in_transit_.empty(); in_transit_.pop_front())
                deliver(in_transit_.front(), false);
        }
        REQUIRE(receiver_.delivered == added_);
    }

private:
    void send_all()
    {
        while (auto packet = transmit(window_))
            in_transit_.push_back(std::move(*packet));
    }

    void wait_for_timers()
    {
        if (receiver_.owes_feedback(now_)) {
            in_transit_.push_back(receiver_.feedback(now_, sack_room_));
            return;
        }
        REQUIRE(rxf_sender_deadline_ns(&sender_.state) != U64_MAX);
        now_ = std::max(now_, rxf_sender_deadline_ns(&sender_.state));
        expire();
    }

    void mistreat(const std::deque<Bytes>::iterator &place)
    {
        enum Fate { arrives, marked, repeated, dropped, trimmed };
        const Fate fate = script_.one_of({arrives, arrives, marked, repeated, dropped, trimmed});
        const Bytes packet = fate == repeated ? *place : std::move(*place);
        if (fate != repeated)
            in_transit_.erase(place);

        if (fate == trimmed && packet.front() == RXF_WIRE_DATA)
            in_transit_.push_back(returned_header(packet));
        else if (fate != dropped)
            deliver(packet, fate == marked);
    }

    void deliver(const Bytes &packet, bool marked)
    {
        if (packet.front() != RXF_WIRE_DATA) {
            REQUIRE(sender_.receive(packet, now_) != RXF_FEEDBACK_AMNESIA);
            return;
        }
        const auto arrival = receiver_.receive(packet, now_, marked);
        REQUIRE(arrival && *arrival != RXF_ARRIVAL_BEYOND_WINDOW);
        if (receiver_.owes_feedback(now_))
            in_transit_.push_back(receiver_.feedback(now_, sack_room_));
    }

    u32 window_;
    u32 sack_room_;
    Receiver receiver_;
    std::deque<Bytes> in_transit_; // in either direction
};

void fuzz_sender(std::string_view input)
{
    Script script(input);
    ForgedFeedback trial(script);
    while (script.more())
        trial.step();
}

void fuzz_transfer(std::string_view input)
{
    Script script(input);
    HostileNetwork trial(script);
    while (script.more())
        trial.step();
    trial.mend();
}

const Target sender_target("sender", 3000, fuzz_sender);
const Target transfer_target("transfer", 1000, fuzz_transfer);

} // namespace
