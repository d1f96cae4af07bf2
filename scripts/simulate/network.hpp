// SPDX-License-Identifier: GPL-2.0
// Hosts and switches on ns-3's point-to-point links. Every packet starts with an IPv4 header.
#pragma once

#include <deque>
#include <functional>
#include <random>
#include <vector>

#include <ns3/ipv4-header.h>
#include <ns3/node.h>
#include <ns3/point-to-point-net-device.h>

#include "flow.hpp"

namespace simulate {

using Device = ns3::Ptr<ns3::PointToPointNetDevice>;
using Frame = ns3::Ptr<const ns3::Packet>;

constexpr u64 gbit = 1000 * mbit;
constexpr u16 ipv4_protocol = 0x800;
// The link's own header, and IPv4's.
constexpr u32 header_bytes = 22;
// A switch may trim a packet that has this DSCP, and then gives it the next.
constexpr auto trimmable_dscp = ns3::Ipv4Header::DSCP_AF11;
constexpr auto trimmed_dscp = ns3::Ipv4Header::DSCP_AF12;

u64 now();
void at(u64 time, const std::function<void()> &action);

// Each port of a switch has one queue, with these properties.
struct Queue {
    u32 buffer;
    // ECN-capable packets are marked as in RED, by the length at this instant.
    u32 mark_min = U32_MAX;
    u32 mark_max = U32_MAX;
    double mark_probability = 0;
};

struct Host {
    [[nodiscard]] ns3::Ipv4Address address() const;

    u32 index;
    ns3::Ptr<ns3::Node> node = ns3::CreateObject<ns3::Node>();
    Device device = nullptr;
    std::function<void(const Frame &)> deliver{};
    u64 interrupt_at = 0;
};

struct Switch {
    ns3::Ptr<ns3::Node> node = ns3::CreateObject<ns3::Node>();
    std::vector<std::vector<Device>> routes{}; // by host; a flow's hash picks among them
};

class Network {
public:
    // A host takes one interrupt in this time at most, and sees what has arrived by then.
    static constexpr u64 interrupt_gap = 20 * us;

    explicit Network(const Queue &queue) : queue_(queue) {}

    // `count` hosts on one switch.
    void star(u32 count, u64 rate_bps, u64 link_delay);
    // Each leaf has one link to each spine, and those together are as fast as its hosts.
    void leaf_spine(u32 leaves, u32 hosts_per_leaf, u32 spines, u64 rate_bps, u64 link_delay);

    std::deque<Host> hosts;
    u64 offered = 0;              // packets with data, at any switch
    u64 overflowed = 0;           // those that were dropped or trimmed
    std::vector<u32> queue_bytes; // as each of them found it

private:
    void add_host(Switch &edge, u64 rate_bps, u64 delay);
    void forward_from(const Device &port, Switch &owner);
    void forward(const Switch &owner, const Frame &frame);
    bool should_mark(u32 bytes);

    Queue queue_;
    std::deque<Switch> switches_;
    std::mt19937_64 random_{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
};

} // namespace simulate
