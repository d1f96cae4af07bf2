// SPDX-License-Identifier: GPL-2.0
// The engine's transport: against itself on a bad network, and against a peer and a program that
// say anything. The checks are the unit tests', and throw.
#include <algorithm>

#include "engine/connection.hpp"
#include "target.hpp"

namespace engine {
namespace {

constexpr u32 region_bytes = 1 << 14;

void fuzz_connection(std::string_view input)
{
    Script script(input);
    Connection connection([&script](u32 most) { return script.between(0, most); });
    while (script.more())
        connection.step();
    connection.finish();
}

// Mostly nearly right, since little else gets past the first checks.
rxn_sge any_range(Script &script)
{
    if (script.between(0, 15) == 15)
        return {script.any<u64>(), script.any<u32>(), script.around(key)};
    return {script.between(0, region_bytes) & ~7ULL, static_cast<u32>(script.scaled(0, 5000)), key};
}

Work any_work(Script &script)
{
    std::vector<rxn_sge> sges(script.between(0, max_sges));
    std::ranges::generate(sges, [&] { return any_range(script); });
    Work work(RXN_WR_SEND, sges, any_range(script).addr, script.between(0, 15));

    work.wqe().wr.opcode = script.between(0, 15);
    while (script.between(0, 7) == 7)
        work.slot[script.between(0, work.slot.size() - 1)] = script.any<u8>();
    return work;
}

Packet any_packet(Script &script, const rxn_qp &qp)
{
    const u8 opcode = qp.attr.service | script.between(0, 0x1f);
    const u16 traits = rxn_traits(opcode);
    const rxn_sge range = any_range(script);
    u32 psn = (traits & RXN_RESPONSE) != 0 ? qp.requester.unacked_psn : qp.responder.psn;
    u32 len = script.one_of<u32>({qp.attr.mtu, 3 * qp.attr.mtu, range.len % 1100, 8, 0});

    if (script.between(0, 3) == 3)
        psn = script.around(psn);
    if ((traits & RXN_PAYLOAD) == 0)
        len = 0;
    Packet packet(opcode, psn, len, range);
    packet.syndrome = script.flag() ? script.any<u8>() : RXF_SYNDROME_ACK_UNLIMITED;
    packet.flush_type = script.between(0, 4);
    packet.flush_level = script.between(0, 2);
    packet.immediate = script.around(key);
    return packet;
}

void fuzz_hostile(std::string_view input)
{
    Script script(input);
    const rxn_service service = script.one_of({RXN_RC, RXN_RC, RXN_UC, RXN_UD});
    rxn_qp qp(service, script.around(0) & RXF_PSN_MASK, 256);

    qp.memory.resize(region_bytes);
    qp.takes_large = script.flag();
    qp.rights = script.flag() ? every_right : RXN_ACCESS_REMOTE_READ;
    while (script.more() && !qp.fault) {
        const u32 event = script.between(0, 15);
        if (event < 3) {
            qp.post(any_work(script));
        } else if (event < 5) {
            qp.post_receive({any_range(script), any_range(script)});
        } else if (event < 8) {
            qp.next_request();
            qp.next_response();
        } else if (event < 15) {
            qp.receive(any_packet(script, qp));
        } else {
            qp.now_ns += script.nanoseconds();
            rxn_requester_rewind(&qp.requester, script.flag(), qp.now_ns);
        }
        REQUIRE(qp.responder.owed_packets <= qp.results.size() * region_bytes / qp.attr.mtu);
    }
    REQUIRE(qp.rights == every_right || qp.memory == Bytes(region_bytes));
}

void fuzz_packet(std::string_view input)
{
    const Bytes wire(input.begin(), input.end());
    rxn_packet packet{};

    if (rxn_packet_parse(&packet, wire.data(), wire.size()) != 0)
        return;
    REQUIRE(rxn_packet_len(&packet) == wire.size());
    REQUIRE(Packet(Packet(wire).wire()).data == Packet(wire).data);
}

Seeds packet_seeds()
{
    Seeds seeds;
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        const Bytes wire = Packet(opcode, 0).wire();
        if (rxn_traits(opcode) != 0)
            seeds.emplace_back(wire.begin(), wire.end());
    }
    return seeds;
}

const Target connection_target("engine_connection", 500, fuzz_connection);
const Target hostile_target("engine_hostile", 20000, fuzz_hostile);
const Target packet_target("engine_packet", 50000, fuzz_packet, packet_seeds);

} // namespace
} // namespace engine
