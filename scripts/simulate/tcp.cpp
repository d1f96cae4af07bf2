// SPDX-License-Identifier: GPL-2.0
// The rivals: ns-3's own TCP, with its timers set for a data centre.
#include "transport.hpp"

#include <ns3/config.h>
#include <ns3/inet-socket-address.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-l3-protocol.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/queue.h>
#include <ns3/socket.h>
#include <ns3/string.h>
#include <ns3/tcp-socket-factory.h>
#include <ns3/traffic-control-helper.h>

namespace simulate {

namespace {

constexpr u32 segment_bytes = packet - header_bytes - 20;
constexpr u64 handshake_time = 500 * us;

using Socket = ns3::Ptr<ns3::Socket>;

void configure(const std::string &algorithm)
{
    const std::pair<const char *, std::string> settings[] = {
        {"TcpL4Protocol::SocketType", "ns3::" + algorithm},
        {"TcpSocket::SegmentSize", std::to_string(segment_bytes)},
        {"TcpSocket::SndBufSize", "1000000"},
        {"TcpSocket::RcvBufSize", "1000000"},
        {"TcpSocket::DelAckCount", "1"},
        {"TcpSocketBase::MinRto", "5ms"},
        {"TcpSocketBase::ClockGranularity", "1us"},
        // Its timestamps count milliseconds.
        {"TcpSocketBase::Timestamp", "false"},
        {"TcpSocketState::MaxPacingRate", "100Gbps"},
    };

    for (const auto &[name, value] : settings)
        ns3::Config::SetDefault(std::string("ns3::") + name, ns3::StringValue(value));
}

void install_stack(Host &host)
{
    ns3::InternetStackHelper stack;
    ns3::TrafficControlHelper qdisc;

    stack.SetIpv6StackInstall(false);
    stack.Install(host.node);
    const auto ip = host.node->GetObject<ns3::Ipv4L3Protocol>();
    const u32 interface = ip->AddInterface(host.device);
    ip->AddAddress(interface, {host.address(), "255.255.0.0"});
    ip->SetUp(interface);

    // Linux's default, so that a short message does not wait behind the host's own long ones.
    host.device->GetQueue()->SetMaxSize(ns3::QueueSize("4p"));
    qdisc.SetRootQueueDisc("ns3::FqCoDelQueueDisc");
    qdisc.Install(host.device);

    host.deliver = [ip, &host](const Frame &frame) {
        ip->Receive(host.device, frame, ipv4_protocol, {}, {}, ns3::NetDevice::PACKET_HOST);
    };
}

struct Connection {
    void fill(const Socket &socket, u32 room)
    {
        const u32 bytes = std::min<u64>(unsent, room / segment_bytes * segment_bytes);

        if (sending && bytes != 0)
            unsent -= socket->Send(ns3::Create<ns3::Packet>(bytes));
    }

    void read(const Socket &socket)
    {
        while (const auto data = socket->Recv())
            received += data->GetSize();
        if (received == size)
            finished_at = now();
    }

    u64 size;
    u64 unsent = size;
    u64 received = 0;
    bool sending = false;
    std::optional<u64> finished_at{};
};

class Tcp : public Transport {
public:
    Tcp(Network &network, const std::string &algorithm) : network_(network)
    {
        configure(algorithm);
        for (Host &host : network.hosts)
            install_stack(host);
    }

    Progress send(u32 from, u32 to, u64 start, u64 packets) override
    {
        Connection &connection = connections_.emplace_back(packets * segment_bytes);
        const ns3::InetSocketAddress address(network_.hosts[to].address(), connections_.size());

        at(start - handshake_time, [this, from, to, start, address, &connection] {
            const Socket listener = open(to);
            const Socket socket = open(from);

            listener->Bind(address);
            listener->Listen();
            listener->SetAcceptCallback(
                {}, [&connection](const Socket &accepted, const ns3::Address &) {
                    accepted->SetRecvCallback(
                        [&connection](const Socket &ready) { connection.read(ready); });
                });
            socket->SetSendCallback(
                [&connection](const Socket &ready, u32 room) { connection.fill(ready, room); });
            socket->Connect(address);
            at(start, [socket, &connection] {
                connection.sending = true;
                connection.fill(socket, socket->GetTxAvailable());
            });
        });
        return {[&connection] { return connection.received / segment_bytes; },
                [&connection] { return connection.finished_at; }};
    }

private:
    [[nodiscard]] Socket open(u32 host) const
    {
        return ns3::Socket::CreateSocket(network_.hosts[host].node,
                                         ns3::TcpSocketFactory::GetTypeId());
    }

    Network &network_;
    std::deque<Connection> connections_;
};

} // namespace

std::unique_ptr<Transport> make_tcp(Network &network, const std::string &algorithm)
{
    return std::make_unique<Tcp>(network, algorithm);
}

} // namespace simulate
