// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include "qp.hpp"

namespace engine {
namespace {

int parse_result(const Bytes &wire)
{
    rxn_packet packet{};
    return rxn_packet_parse(&packet, wire.data(), wire.size());
}

TEST(EnginePacket, AWriteWithAnImmediateIsLaidOutAsTheStandardSays)
{
    Packet packet(RXF_OP_WRITE_ONLY_IMM, 0x010203, 1, {0x1112131415161718, 1, 0x21222324});
    packet.qpn = 0x040506;
    packet.immediate = 0x31323334;
    packet.solicited = true;

    EXPECT_EQ(packet.wire(),
              (Bytes{0x0b, 0xf0, 0xff, 0xff, 0,    4,    5,    6,    0x80, 1,    2, 3, 0x11, 0x12,
                     0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x21, 0x22, 0x23, 0x24, 0, 0, 0,    1,
                     0x31, 0x32, 0x33, 0x34, 0xab, 0,    0,    0,    0,    0,    0, 0}));
}

TEST(EnginePacket, EveryOpcodeThatExistsIsReadAsItWasWritten)
{
    unsigned opcodes = 0;
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        const u16 traits = rxn_traits(opcode);
        if (traits == 0)
            continue;
        Packet packet(opcode, 7, (traits & RXN_PAYLOAD) != 0 ? 5 : 0, {1, 8, 2});
        packet.operand = packet.compare = packet.immediate = packet.msn = packet.qkey = 3;
        packet.source_qpn = packet.flush_type = packet.flush_level = packet.syndrome = 1;
        EXPECT_EQ(Packet(packet.wire()).wire(), packet.wire()) << opcode;
        opcodes++;
    }
    EXPECT_EQ(opcodes, 25U + 12 + 2);
}

TEST(EnginePacket, WhatIsCutShortOrTooLongIsRefused)
{
    Bytes wire = Packet(RXF_OP_FETCH_ADD, 0).wire();
    ASSERT_EQ(parse_result(wire), 0);
    wire.resize(wire.size() + 4);
    EXPECT_EQ(parse_result(wire), -EINVAL);
    for (wire.resize(wire.size() - 5); !wire.empty(); wire.pop_back())
        EXPECT_EQ(parse_result(wire), -EINVAL) << wire.size();
}

TEST(EnginePacket, PaddingWithoutPayloadAnotherVersionAndAnotherPartitionAreRefused)
{
    const auto changed = [](size_t at, u8 value) {
        Bytes wire = Packet(RXF_OP_SEND_ONLY, 0).wire();
        wire[at] = value;
        return parse_result(wire);
    };
    EXPECT_EQ(changed(1, 0x10), -EINVAL);
    EXPECT_EQ(changed(1, 0x01), -EINVAL);
    EXPECT_EQ(changed(3, 0xfe), -EACCES);
    EXPECT_EQ(changed(2, 0x7f), 0);
}

} // namespace
} // namespace engine
