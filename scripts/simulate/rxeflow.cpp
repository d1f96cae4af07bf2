// SPDX-License-Identifier: GPL-2.0
// Puts the unit tests' flows on ns-3's links.
#include "transport.hpp"

#include <map>
#include <unordered_map>

#include <ns3/udp-header.h>

namespace simulate {

namespace {

class Rxeflow : public Transport, public sim::Timers {
public:
    Rxeflow(Network &network, const rxf_cc_ops &ops, const sim::PortState &settings, bool trim)
        : network_(network), ops_(ops), ports_(network.hosts.size(), settings), trim_(trim)
    {
        for (Host &host : network.hosts)
            host.deliver = [this](const Frame &frame) { deliver(frame); };
    }

    [[nodiscard]] u64 now() const override { return simulate::now(); }
    void at(u64 time, std::function<void()> action) override { simulate::at(time, action); }

    Progress send(u32 from, u32 to, u64 start, u64 packets) override
    {
        const size_t index = flows_.size();
        const sim::Transfer transfer{.ops = &ops_,
                                     .port = &ports_[to],
                                     .metrics = &metrics_[{from, to}],
                                     .start = start,
                                     .packets = packets};
        const sim::Flow &flow = flows_.emplace_back(
            *this, transfer,
            [=, this](const sim::Packet &sent) { transmit(from, to, {sent, index, true}); },
            [=, this](const sim::Packet &sent) { transmit(to, from, {sent, index, false}); });

        return {[&flow] { return flow.delivered(); }, [&flow] { return flow.delivered_at; }};
    }

private:
    struct Contents {
        sim::Packet packet;
        size_t flow;
        bool data;
    };

    void transmit(u32 from, u32 to, const Contents &contents)
    {
        const Host &host = network_.hosts[from];
        ns3::Ipv4Header header;
        ns3::UdpHeader udp;
        const auto frame = ns3::Create<ns3::Packet>(contents.packet.bytes - header_bytes -
                                                    udp.GetSerializedSize());

        udp.SetSourcePort(contents.flow);
        frame->AddHeader(udp);
        header.SetSource(host.address());
        header.SetDestination(network_.hosts[to].address());
        if (contents.packet.ecn)
            header.SetEcn(ns3::Ipv4Header::ECN_ECT0);
        if (trim_)
            header.SetDscp(trimmable_dscp);
        frame->AddHeader(header);
        contents_.emplace(frame->GetUid(), contents);
        host.device->Send(frame, host.device->GetBroadcast(), ipv4_protocol);
    }

    void deliver(const Frame &frame)
    {
        auto [arrived, flow, data] = contents_.extract(frame->GetUid()).mapped();
        ns3::Ipv4Header header;

        frame->PeekHeader(header);
        arrived.marked = header.GetEcn() == ns3::Ipv4Header::ECN_CE;
        arrived.trimmed = header.GetDscp() == trimmed_dscp;
        if (data)
            flows_[flow].arrive_at_receiver(arrived);
        else
            flows_[flow].arrive_at_sender(arrived);
    }

    Network &network_;
    const rxf_cc_ops &ops_;
    std::vector<sim::PortState> ports_;
    bool trim_;
    std::map<std::pair<u32, u32>, rxf_metrics> metrics_;
    std::deque<sim::Flow> flows_;
    std::unordered_map<u64, Contents> contents_; // by ns-3's number for the packet
};

} // namespace

std::unique_ptr<Transport> make_rxeflow(Network &network, const rxf_cc_ops &ops,
                                        const sim::PortState &settings, bool trim)
{
    return std::make_unique<Rxeflow>(network, ops, settings, trim);
}

} // namespace simulate
