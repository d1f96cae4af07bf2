// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "../recovery/ends.hpp"

extern "C" {
#include "rxe_flow/proto/icrc.h"
}

namespace {

constexpr size_t ipv4_headers = 28;
constexpr size_t ipv6_headers = 48;

Bytes roce(u8 opcode, size_t body)
{
    Bytes packet = {opcode, 0, 0xff, 0xff, 0, 0x01, 0x02, 0x03, 0, 0x0a, 0x0b, 0x0c};
    packet.resize(packet.size() + body + RXF_ICRC_LEN);
    return packet;
}

// A sealed packet from the IP header on. The ICRC does not care that the fields are nonsense.
Bytes sealed(size_t headers, size_t body)
{
    Bytes packet(headers + RXF_ROCE_MIN_LEN + body);
    std::iota(packet.begin(), packet.end(), u8{1});
    packet[0] = headers == ipv4_headers ? 0x45 : 0x60;
    packet[headers + RXF_BTH_ACK_REQUEST_BYTE] = 0;
    rxf_icrc_seal(packet.data(), packet.size());
    return packet;
}

rxf_roce parse_roce(const Bytes &packet)
{
    rxf_roce header{};
    EXPECT_EQ(rxf_roce_parse(&header, packet.data(), packet.size()), 0);
    return header;
}

std::set<size_t> uncovered_bytes(size_t headers)
{
    std::set<size_t> uncovered;
    const Bytes good = sealed(headers, 16);
    for (size_t i = 0; i < good.size(); i++) {
        Bytes packet = good;
        packet[i] ^= 0x01;
        if (rxf_icrc_valid(packet.data(), packet.size()))
            uncovered.insert(i);
    }
    return uncovered;
}

TEST(RoceHeader, ReadsTheBaseHeader)
{
    Bytes packet = roce(RXF_OP_READ_REQUEST, RXF_RETH_LEN);
    packet[RXF_BTH_CAPABLE_BYTE] = RXF_BTH_CAPABLE;
    packet[RXF_BTH_ACK_REQUEST_BYTE] = RXF_BTH_ACK_REQUEST;
    packet[RXF_BTH_LEN + 13] = 0x01;

    const rxf_roce header = parse_roce(packet);
    EXPECT_EQ(header.kind, RXF_ROCE_REQUEST);
    EXPECT_EQ(header.qpn, 0x010203U);
    EXPECT_EQ(header.psn, 0x0a0b0cU);
    EXPECT_EQ(header.read_bytes, 65536U);
    EXPECT_TRUE(header.capable);
    EXPECT_TRUE(header.ack_request);
}

TEST(RoceHeader, TellsAcknowledgementsApartBySyndrome)
{
    Bytes packet = roce(RXF_OP_ACK, RXF_AETH_LEN);
    packet[RXF_BTH_LEN] = 0x1f;
    EXPECT_EQ(parse_roce(packet).kind, RXF_ROCE_ACK);
    packet[RXF_BTH_LEN] = 0x2c;
    EXPECT_EQ(parse_roce(packet).kind, RXF_ROCE_RNR_NAK);
    packet[RXF_BTH_LEN] = 0x60;
    EXPECT_EQ(parse_roce(packet).kind, RXF_ROCE_NAK);
}

TEST(RoceHeader, TellsTheServicesApart)
{
    EXPECT_EQ(parse_roce(roce(RXF_OP_READ_MIDDLE, 0)).kind, RXF_ROCE_RESULT);
    EXPECT_EQ(parse_roce(roce(RXF_OP_ATOMIC_ACK, 12)).kind, RXF_ROCE_RESULT);
    EXPECT_EQ(parse_roce(roce(0x14, 28)).kind, RXF_ROCE_REQUEST);
    EXPECT_EQ(parse_roce(roce(0x24, 0)).kind, RXF_ROCE_UC);
    EXPECT_EQ(parse_roce(roce(0x64, 8)).kind, RXF_ROCE_UD);
    EXPECT_EQ(parse_roce(roce(RXF_OP_CNP, 16)).kind, RXF_ROCE_CNP);
    EXPECT_EQ(parse_roce(roce(0xc6, 0)).kind, RXF_ROCE_OTHER);
}

TEST(RoceHeader, RefusesAPacketShorterThanItsHeaders)
{
    for (Bytes packet : {roce(RXF_OP_SEND_FIRST, 0), roce(RXF_OP_ACK, RXF_AETH_LEN),
                         roce(RXF_OP_READ_REQUEST, RXF_RETH_LEN), roce(0x64, 8)}) {
        rxf_roce header{};
        while (!packet.empty()) {
            packet.pop_back();
            const Bytes exact = packet;
            EXPECT_EQ(rxf_roce_parse(&header, exact.data(), exact.size()), -EINVAL);
        }
    }
}

TEST(ReadRequest, NarrowingMovesPsnAndAddressTogetherAndNothingElse)
{
    const auto read = [](u32 psn, u64 address, u32 bytes) {
        Bytes packet = roce(RXF_OP_READ_REQUEST, RXF_RETH_LEN);
        packet[RXF_BTH_ACK_REQUEST_BYTE] = RXF_BTH_ACK_REQUEST;
        put_unaligned_be24(psn, &packet[RXF_BTH_PSN]);
        put_unaligned_be64(address, &packet[RXF_BTH_LEN]);
        put_unaligned_be32(0x11223344, &packet[RXF_BTH_LEN + RXF_RETH_KEY]);
        put_unaligned_be32(bytes, &packet[RXF_BTH_LEN + RXF_RETH_LENGTH]);
        return packet;
    };
    Bytes packet = read(RXF_PSN_MASK, 0xfffffc00, 1 << 20);
    rxf_read_narrow(packet.data(), 1024, 0, 9000);
    EXPECT_EQ(packet, read(RXF_PSN_MASK, 0xfffffc00, 9000));
    rxf_read_narrow(packet.data(), 1024, 3, 5000);
    EXPECT_EQ(packet, read(2, 0x100000800, 5000));
}

TEST(Icrc, LeavesOutExactlyWhatTheNetworkMayChange)
{
    EXPECT_EQ(uncovered_bytes(ipv4_headers), (std::set<size_t>{1, 8, 10, 11, 26, 27, 32}));
    EXPECT_EQ(uncovered_bytes(ipv6_headers), (std::set<size_t>{0, 1, 2, 3, 7, 46, 47, 52}));
}

TEST(Icrc, IsZlibsCrcOverOnesAndTheMaskedPacket)
{
    const Bytes packet = sealed(ipv4_headers, 8);
    Bytes masked(8, 0xff);
    masked.insert(masked.end(), packet.begin(), packet.end() - RXF_ICRC_LEN);
    for (const size_t i : {1, 8, 10, 11, 26, 27, 32})
        masked[8 + i] = 0xff;

    EXPECT_EQ(get_unaligned_le32(&packet[packet.size() - RXF_ICRC_LEN]),
              crc32_z(0, masked.data(), masked.size()));
}

TEST(Icrc, StaysValidWhenAnAckIsRequested)
{
    rxf_icrc_patch patch{};
    u8 fill = 0;
    for (const size_t body : {1024, 1024, 1040, 0, 1024}) {
        for (const size_t headers : {ipv4_headers, ipv6_headers}) {
            Bytes packet = sealed(headers, body);
            packet[headers + 11] = fill++;
            rxf_icrc_seal(packet.data(), packet.size());

            rxf_icrc_request_ack(&patch, packet.data(), packet.size());
            EXPECT_EQ(packet[headers + RXF_BTH_ACK_REQUEST_BYTE], RXF_BTH_ACK_REQUEST);
            EXPECT_TRUE(rxf_icrc_valid(packet.data(), packet.size())) << body;
        }
    }
}

TEST(Cnp, HasTheStandardLayout)
{
    Bytes cnp(RXF_CNP_LEN, 0xaa);
    rxf_cnp_write(cnp.data(), 0x123456);

    Bytes expected = {0x81, 0, 0xff, 0xff, 0x40, 0x12, 0x34, 0x56};
    expected.resize(RXF_CNP_LEN);
    EXPECT_EQ(cnp, expected);
}

} // namespace
