// SPDX-License-Identifier: GPL-2.0
// The pure sender and receiver, wrapped as the module wraps them, but around byte vectors.
#pragma once

#include <optional>
#include <vector>

extern "C" {
#include "rxe_flow/recovery/receiver.h"
#include "rxe_flow/recovery/sender.h"
}

using Bytes = std::vector<u8>;

inline constexpr u64 us = NSEC_PER_USEC;
inline constexpr u64 ms = NSEC_PER_MSEC;

Bytes encode(const rxf_wire &wire);
rxf_wire decode(const Bytes &packet);

class Sender {
public:
    static constexpr u32 overhead = 66;

    Sender(u32 epoch, u64 now);
    Sender(const Sender &) = delete;
    Sender &operator=(const Sender &) = delete;
    ~Sender();

    // Numbers a message, in pieces of at most `room`. False if the ring is full.
    bool add(const Bytes &message, u32 room = 1400);
    // The next packet for the wire, if there is one and the window has room for it.
    std::optional<Bytes> transmit(u64 now, u32 window = RXF_CC_NO_WINDOW);
    // Takes feedback or a returned header. Whatever does not parse is stale.
    rxf_feedback_verdict receive(const Bytes &packet, u64 now);
    bool expire(u64 now);
    void restart(u32 epoch, u64 now);

    rxf_metrics metrics{};
    rxf_sender state{};
    rxf_cc_sample learned{}; // summed over all events
    u32 resends = 0;

private:
    void reclaim();
};

class Receiver {
public:
    Receiver() = default;
    Receiver(const Receiver &) = delete;
    Receiver &operator=(const Receiver &) = delete;
    ~Receiver();

    // Nothing, if the packet is malformed or of an old epoch.
    std::optional<rxf_arrival> receive(const Bytes &packet, u64 now, bool marked = false);
    Bytes feedback(u64 now, u32 sack_room = RXF_SACK_MAX_LEN);
    [[nodiscard]] bool owes_feedback(u64 now) const;
    void discard();

    rxf_receiver state{};
    std::vector<Bytes> delivered;

private:
    void join(const Bytes &packet);

    Bytes joining;
};

// What a receiver sends back for a packet that a switch has trimmed.
Bytes returned_header(const Bytes &packet);
