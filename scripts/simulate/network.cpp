// SPDX-License-Identifier: GPL-2.0
#include "network.hpp"

#include <ns3/hash.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/queue.h>
#include <ns3/simulator.h>
#include <ns3/string.h>

namespace simulate {

namespace {

constexpr u32 first_address = 0xc6120001; // 198.18.0.1
// Anything smaller carries no data. It has room even in a full queue, as in a class of its own.
constexpr u32 least_data_bytes = 256;

std::pair<Device, Device> join(const ns3::Ptr<ns3::Node> &a, const ns3::Ptr<ns3::Node> &b,
                               u64 rate_bps, u64 delay)
{
    ns3::PointToPointHelper link;

    link.SetDeviceAttribute("DataRate", ns3::DataRateValue(rate_bps));
    link.SetChannelAttribute("Delay", ns3::TimeValue(ns3::NanoSeconds(delay)));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", ns3::StringValue("1000000p"));
    const auto ends = link.Install(a, b);
    return {ends.Get(0)->GetObject<ns3::PointToPointNetDevice>(),
            ends.Get(1)->GetObject<ns3::PointToPointNetDevice>()};
}

void on_arrival(const Device &device, const std::function<void(const Frame &)> &action)
{
    device->SetReceiveCallback(ns3::NetDevice::ReceiveCallback(
        [action](const ns3::Ptr<ns3::NetDevice> &, const Frame &frame, u16, const ns3::Address &) {
            action(frame);
            return true;
        }));
}

void route(Switch &owner, u32 host, const Device &port)
{
    owner.routes.resize(std::max<size_t>(owner.routes.size(), host + 1));
    owner.routes[host].push_back(port);
}

} // namespace

u64 now()
{
    return ns3::Simulator::Now().GetNanoSeconds();
}

void at(u64 time, const std::function<void()> &action)
{
    ns3::Simulator::Schedule(ns3::Max(ns3::NanoSeconds(time) - ns3::Simulator::Now(), ns3::Time()),
                             action);
}

ns3::Ipv4Address Host::address() const
{
    return ns3::Ipv4Address(first_address + index);
}

void Network::add_host(Switch &edge, u64 rate_bps, u64 delay)
{
    Host &host = hosts.emplace_back(static_cast<u32>(hosts.size()));
    const auto [device, port] = join(host.node, edge.node, rate_bps, delay);

    host.device = device;
    route(edge, host.index, port);
    forward_from(port, edge);
    on_arrival(device, [&host](const Frame &frame) {
        if (host.interrupt_at < now())
            host.interrupt_at = std::max(host.interrupt_at + interrupt_gap, now());
        at(host.interrupt_at, [&host, frame] { host.deliver(frame); });
    });
}

void Network::star(u32 count, u64 rate_bps, u64 link_delay)
{
    Switch &centre = switches_.emplace_back();

    for (u32 i = 0; i < count; i++)
        add_host(centre, rate_bps, link_delay);
}

void Network::leaf_spine(u32 leaves, u32 hosts_per_leaf, u32 spines, u64 rate_bps, u64 link_delay)
{
    switches_.resize(leaves + spines);
    for (u32 i = 0; i < leaves * hosts_per_leaf; i++)
        add_host(switches_[i / hosts_per_leaf], rate_bps, link_delay);

    for (u32 i = 0; i < leaves * spines; i++) {
        Switch &leaf = switches_[i % leaves];
        Switch &spine = switches_[leaves + i / leaves];
        const auto [up, down] =
            join(leaf.node, spine.node, rate_bps * hosts_per_leaf / spines, link_delay);

        forward_from(up, leaf);
        forward_from(down, spine);
        for (const Host &host : hosts) {
            const bool below = host.index / hosts_per_leaf == i % leaves;
            route(below ? spine : leaf, host.index, below ? down : up);
        }
    }
}

void Network::forward_from(const Device &port, Switch &owner)
{
    on_arrival(port, [this, &owner](const Frame &frame) { forward(owner, frame); });
}

bool Network::should_mark(u32 bytes)
{
    if (bytes <= queue_.mark_min || bytes > queue_.mark_max)
        return bytes > queue_.mark_max;
    const double part =
        static_cast<double>(bytes - queue_.mark_min) / (queue_.mark_max - queue_.mark_min);
    return std::generate_canonical<double, 53>(random_) < part * queue_.mark_probability;
}

void Network::forward(const Switch &owner, const Frame &frame)
{
    constexpr u32 addresses = 12;
    std::array<u8, 24> start{}; // up to the end of the two ports
    const auto leaving = frame->Copy();
    ns3::Ipv4Header header;

    frame->CopyData(start.data(), start.size());
    leaving->RemoveHeader(header);
    const auto &ports = owner.routes[header.GetDestination().Get() - first_address];
    const u32 hash =
        ns3::Hash32(reinterpret_cast<const char *>(&start[addresses]), start.size() - addresses);
    const Device &port = ports[hash % ports.size()];
    const u32 queued = port->GetQueue()->GetNBytes();

    if (frame->GetSize() >= least_data_bytes) {
        offered++;
        queue_bytes.push_back(queued);
        if (queued + frame->GetSize() > queue_.buffer) {
            overflowed++;
            if (header.GetDscp() != trimmable_dscp)
                return;
            header.SetDscp(trimmed_dscp);
            leaving->RemoveAtEnd(leaving->GetSize() + header_bytes - sim::trimmed_bytes);
        } else if (header.GetEcn() != ns3::Ipv4Header::ECN_NotECT && should_mark(queued)) {
            header.SetEcn(ns3::Ipv4Header::ECN_CE);
        }
    }
    leaving->AddHeader(header);
    port->Send(leaving, port->GetBroadcast(), ipv4_protocol);
}

} // namespace simulate
