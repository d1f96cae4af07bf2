// SPDX-License-Identifier: GPL-2.0
// The parsers of the private header and of RoCEv2's, and the ICRC. Each is given a buffer of
// exactly the size that it may read, so that the sanitizer sees any step beyond.
#include "recovery/ends.hpp"
#include "target.hpp"

#include <algorithm>

extern "C" {
#include "rxe_flow/proto/icrc.h"
}

namespace {

constexpr u32 check_offset = 2;
constexpr u32 udp_header_len = 8;

// As Documentation/protocol.md gives it.
void mend_check(Bytes &packet, u32 header_len)
{
    if (packet[0] == RXF_WIRE_DATA && header_len == RXF_WIRE_DATA_LEN &&
        (packet[1] & RXF_DATA_JOIN) != 0 && get_unaligned_be16(&packet[22]) == 0) {
        u64 hash = 0;
        put_unaligned_be16(0, &packet[check_offset]);
        for (u32 offset = 0; offset < header_len; offset += sizeof(u64))
            hash = (hash + get_unaligned_le64(&packet[offset])) * 0x61c8864680b583eb;
        put_unaligned_be16(hash >> 48, &packet[check_offset]);
        return;
    }
    const u32 crc = ~crc32_z(get_unaligned_be16(packet.data()), &packet[4], header_len - 4);
    put_unaligned_be16(crc ^ crc >> 16, &packet[check_offset]);
}

// What was parsed is written as it came, but for the reserved bytes and the check over them.
void require_round_trip(const rxf_wire &wire, Bytes header)
{
    if (wire.opcode == RXF_WIRE_HELLO)
        header[10] = header[11] = 0;
    mend_check(header, header.size());
    REQUIRE(encode(wire) == header);
}

void fuzz_wire(std::string_view input)
{
    Bytes packet(input.begin(), input.end());
    rxf_wire wire{};
    if (rxf_wire_parse_trimmed(&wire, packet.data(), packet.size()) == 0) {
        const rxf_wire returned = decode(returned_header(packet));
        REQUIRE(returned.flags == wire.flags && returned.data.epoch == wire.data.epoch &&
                returned.data.seq == wire.data.seq);
    }

    int len = rxf_wire_parse(&wire, packet.data(), packet.size());
    if (len == -EINVAL)
        return;
    // No search would guess the check.
    if (len == -EBADMSG) {
        mend_check(packet, rxf_wire_len(&wire));
        len = rxf_wire_parse(&wire, packet.data(), packet.size());
    }
    REQUIRE(len >= RXF_WIRE_SHORT_LEN && len <= RXF_WIRE_MAX_LEN && len <= std::ssize(packet));
    REQUIRE(rxf_wire_is_private(wire.opcode) && wire.qpn != RXF_QPN_MULTICAST);
    require_round_trip(wire, {packet.begin(), packet.begin() + len});

    if (wire.opcode == RXF_WIRE_HELLO) {
        const u8 version = rxf_wire_agree(&wire.hello);
        REQUIRE(version <= RXF_WIRE_VERSION && version <= wire.hello.max_version);
        REQUIRE(version == 0 || version >= wire.hello.min_version);
    }
    packet[check_offset] ^= 1;
    REQUIRE(rxf_wire_parse(&wire, packet.data(), packet.size()) == -EBADMSG);
}

Seeds wire_seeds()
{
    Seeds seeds;
    for (const u8 opcode : {RXF_WIRE_DATA, RXF_WIRE_FEEDBACK, RXF_WIRE_HELLO, RXF_WIRE_RETURNED,
                            RXF_WIRE_LATE_FIRST, RXF_WIRE_CHALLENGE}) {
        for (const u8 sack_len : {0, 3, RXF_SACK_MAX_LEN}) {
            const Bytes packet = encode({.opcode = opcode,
                                         .flags = u8(sack_len != 0 ? RXF_DATA_FEEDBACK : 0),
                                         .qpn = 17,
                                         .hello = {RXF_WIRE_VERSION, 1},
                                         .feedback = {.sack_len = sack_len}});
            seeds.emplace_back(packet.begin(), packet.end()).append(sack_len, 'x');
        }
    }
    return seeds;
}

void require_sound_icrc(const Bytes &roce, u8 ip_version)
{
    const u32 bth = (ip_version == 4 ? 20 : 40) + udp_header_len;
    Bytes packet = roce;
    packet.insert(packet.begin(), bth, ip_version << 4);
    packet[bth + RXF_BTH_ACK_REQUEST_BYTE] &= ~RXF_BTH_ACK_REQUEST;

    // The second time round, the patch is the one that another packet left.
    rxf_icrc_patch patch{};
    for (const u8 psn : {0, 1}) {
        Bytes sent = packet;
        sent[bth + RXF_BTH_LEN - 1] ^= psn;
        rxf_icrc_seal(sent.data(), sent.size());
        sent[bth + RXF_BTH_CAPABLE_BYTE] ^= RXF_BTH_CAPABLE;
        rxf_icrc_request_ack(&patch, sent.data(), sent.size());
        REQUIRE(rxf_icrc_valid(sent.data(), sent.size()));
        sent[bth] ^= 1;
        REQUIRE(!rxf_icrc_valid(sent.data(), sent.size()));
    }
}

void fuzz_roce(std::string_view input)
{
    const Bytes packet(input.begin(), input.end());
    const std::string_view start = input.substr(0, RXF_ROCE_PARSE_LEN);
    rxf_roce roce{};
    if (rxf_roce_parse(&roce, Bytes(start.begin(), start.end()).data(), packet.size()) != 0) {
        REQUIRE(packet.size() < RXF_ROCE_PARSE_LEN + RXF_ICRC_LEN);
        return;
    }
    REQUIRE(packet.size() >= RXF_ROCE_MIN_LEN && roce.kind <= RXF_ROCE_OTHER);
    REQUIRE(roce.psn <= RXF_PSN_MASK && roce.qpn <= RXF_QPN_MULTICAST);
    REQUIRE(rxf_roce_is_rc(&roce) == (roce.opcode < 0x20));
    REQUIRE(roce.read_bytes == 0 || roce.opcode == RXF_OP_READ_REQUEST);

    require_sound_icrc(packet, 4);
    require_sound_icrc(packet, 6);
}

Seeds roce_seeds()
{
    Seeds seeds;
    for (unsigned opcode = 0; opcode <= RXF_OP_CNP; opcode++)
        seeds.emplace_back(RXF_ROCE_PARSE_LEN + RXF_ICRC_LEN, '\0').front() = char(opcode);
    return seeds;
}

const Target wire_target("wire", 100000, fuzz_wire, wire_seeds);
const Target roce_target("roce", 30000, fuzz_roce, roce_seeds);

} // namespace
