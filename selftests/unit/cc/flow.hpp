// SPDX-License-Identifier: GPL-2.0
// Both ends of a flow in extended mode: the module's own controller, loss recovery and pacer, with
// a model of the kernel code that joins them. It knows no network, so ns-3 can run it too.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "controllers.hpp"

extern "C" {
#include "rxe_flow/recovery/pacer.h"
#include "rxe_flow/recovery/receiver.h"
#include "rxe_flow/recovery/sender.h"
}

namespace sim {

class Timers {
public:
    Timers() = default;
    Timers(const Timers &) = delete;
    Timers &operator=(const Timers &) = delete;
    virtual ~Timers() = default;

    [[nodiscard]] virtual u64 now() const = 0;
    virtual void at(u64 time, std::function<void()> action) = 0;
};

struct Packet {
    rxf_wire wire{};
    u32 bytes = packet;
    bool cnp = false;
    bool ecn = false;
    bool marked = false;
    bool trimmed = false;
};

constexpr u32 trimmed_bytes = 64;

// The settings at both ends, and what the flows to one receiver have in common.
struct PortState {
    u64 line_rate_bps = 100 * mbit;
    rxf_cc_params params = default_params();
    rxf_rcc_share share{};
};

struct Transfer {
    const rxf_cc_ops *ops;
    PortState *port;
    rxf_metrics *metrics; // shared by the flows between two hosts
    u64 start = 0;
    u64 packets = U64_MAX;
    u32 max_unacknowledged = 128; // rxe's limit
    s64 clock_skew_ppm = 0;       // of the receiver
};

class Flow {
public:
    using Carrier = std::function<void(const Packet &)>;

    Flow(Timers &timers, const Transfer &transfer, Carrier to_receiver, Carrier to_sender);
    Flow(const Flow &) = delete;
    Flow &operator=(const Flow &) = delete;
    ~Flow();

    void arrive_at_receiver(Packet arrived);
    void arrive_at_sender(const Packet &arrived);

    // The rate at which packets were delivered in order, in Mbit/s on the wire.
    [[nodiscard]] double mbps(u64 from, u64 to) const;
    [[nodiscard]] u64 delivered() const { return deliveries_.size(); }
    // Sends what is in flight and nothing new.
    void stop();

    rxf_cc cc{};
    std::optional<u64> delivered_at; // the last packet, to the receiver
    u64 transmissions = 0;

private:
    [[nodiscard]] rxf_cc_env env(u64 now) const;
    [[nodiscard]] u64 sender_now() const;
    [[nodiscard]] u64 receiver_now() const;
    [[nodiscard]] bool has_new_packet() const;

    void run();
    std::optional<u64> send_batch();
    void transmit(u32 seq);
    void tell(rxf_cc_sample sample);
    void wake_sender_at(u64 time);
    void answer();

    Timers &timers_;
    Transfer transfer_;
    Carrier to_receiver_;
    Carrier to_sender_;

    rxf_sender sender_{};
    rxf_pacer pacer_{};
    u64 numbered_ = 0;
    u64 sender_wakes_at_ = U64_MAX;
    bool app_limited_ = false;

    rxf_receiver receiver_{};
    rxf_rcc_member member_{};
    rxf_notify notify_{};
    u64 receiver_wakes_at_ = U64_MAX;
    std::vector<u64> deliveries_;
};

} // namespace sim
