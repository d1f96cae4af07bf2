// SPDX-License-Identifier: GPL-2.0
// The receiver under any epochs, numbers and stamps, beside a model of what it should hold.
#include "recovery/ends.hpp"
#include "target.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace {

class ReceiverTrial {
public:
    explicit ReceiverTrial(Script &script) : script_(script) {}

    void step()
    {
        now_ += script_.nanoseconds();
        switch (script_.between(0, 15)) {
        case 0:
            receiver_.discard();
            held_.clear();
            break;
        case 1:
            rxf_receiver_shrink(&receiver_.state);
            break;
        case 2:
        case 3:
            check_feedback(script_.between(0, RXF_SACK_MAX_LEN));
            break;
        default:
            arrive(any_data());
        }
        REQUIRE(receiver_.state.next == next_ && receiver_.state.held_count == held_.size());
        REQUIRE(receiver_.state.capacity <= RXF_WINDOW_PACKETS);
    }

private:
    rxf_wire any_data()
    {
        const rxf_receiver &state = receiver_.state;
        const u32 epoch = script_.between(0, 31) == 31 ? script_.around(state.epoch) : state.epoch;
        const u32 near = script_.one_of({next_, state.end, epoch, next_ + RXF_WINDOW_PACKETS});
        return {.opcode = RXF_WIRE_DATA,
                .flags = u8(script_.flag() ? RXF_DATA_ACK_NOW : 0),
                .data = {epoch, {script_.around(near)}, script_.around(state.latest_stamp)}};
    }

    rxf_arrival expected_arrival(u32 seq) const
    {
        const s32 ahead = rxf_seq_diff(seq, next_);
        if (ahead < 0 || held_.contains(seq))
            return RXF_ARRIVAL_DUPLICATE;
        if (ahead >= RXF_WINDOW_PACKETS)
            return RXF_ARRIVAL_BEYOND_WINDOW;
        return ahead == 0 ? RXF_ARRIVAL_NEXT : RXF_ARRIVAL_HELD;
    }

    // A packet's payload names it.
    static Bytes payload(u32 epoch, u32 seq)
    {
        Bytes bytes(2 * sizeof(u32));
        put_unaligned_be32(epoch, bytes.data());
        put_unaligned_be32(seq, &bytes[sizeof(u32)]);
        return bytes;
    }

    void arrive(const rxf_wire &wire)
    {
        const auto [epoch, seq] = std::pair(wire.data.epoch, wire.data.seq);
        const bool current = receiver_.state.started && epoch == receiver_.state.epoch;
        Bytes packet = encode(wire);
        std::ranges::copy(payload(epoch, seq), std::back_inserter(packet));

        const auto arrival = receiver_.receive(packet, now_, script_.flag());
        if (!arrival) {
            REQUIRE(!current && receiver_.delivered.empty());
            return;
        }
        if (!current) {
            next_ = epoch;
            held_.clear();
        }
        REQUIRE(*arrival == expected_arrival(seq));
        REQUIRE(receiver_.owes_feedback(now_ + RXF_FEEDBACK_DELAY_NS));

        if (*arrival == RXF_ARRIVAL_NEXT || *arrival == RXF_ARRIVAL_HELD)
            held_.insert(seq);
        std::vector<Bytes> due;
        while (held_.erase(next_) != 0)
            due.push_back(payload(epoch, next_++));
        REQUIRE(std::exchange(receiver_.delivered, {}) == due);
    }

    // It claims all that is held, as far as the bitmap reaches, and nothing else.
    void check_feedback(u32 room)
    {
        const rxf_feedback feedback = decode(receiver_.feedback(now_, room)).feedback;
        REQUIRE(feedback.ack == next_ && feedback.sack_len <= room);

        std::size_t claimed = 0;
        for (u32 bit = 0; bit < feedback.sack_len * BITS_PER_BYTE; bit++) {
            const bool set = feedback.sack[bit / BITS_PER_BYTE] & BIT(bit % BITS_PER_BYTE);
            REQUIRE(set == held_.contains(next_ + 1 + bit));
            claimed += set;
        }
        REQUIRE((claimed < held_.size()) == bool(feedback.flags & RXF_FEEDBACK_PARTIAL));
    }

    Script &script_;
    Receiver receiver_;
    u64 now_ = 1;
    u32 next_ = 0;
    std::set<u32> held_;
};

void fuzz_receiver(std::string_view input)
{
    Script script(input);
    ReceiverTrial trial(script);
    while (script.more())
        trial.step();
}

const Target receiver_target("receiver", 3000, fuzz_receiver);

} // namespace
