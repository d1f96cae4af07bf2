// SPDX-License-Identifier: GPL-2.0
#include "rxeflow/snapshot.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "rxeflow/schema.hpp"
#include "uapi/rxe_flow.h"

namespace rxeflow {
namespace {

PortState decode_port(const Attributes &message)
{
    return {.ifindex = message.at(RXE_FLOW_A_IFINDEX).number(),
            .dev = message.at(RXE_FLOW_A_IFNAME).string(),
            .ibdev = message.at(RXE_FLOW_A_IBDEV).string(),
            .has_link_rate = message.find(RXE_FLOW_A_LINK_RATE).has_value(),
            .line_rate_bps = message.at(RXE_FLOW_A_LINE_RATE).number(),
            .pfc_in_hardware = message.at(RXE_FLOW_A_PFC_IN_HARDWARE).number() != 0,
            .settings = Nest(message.at(RXE_FLOW_A_SETTINGS)),
            .driver = driver_of(message)};
}

// One port's counters can take several messages.
void add_counters(PortState &port, const Attributes &message)
{
    for (const Attribute attribute : message) {
        if (attribute.type() != RXE_FLOW_A_COUNTER)
            continue;
        const Attributes counter(attribute);
        port.counters.emplace_back(counter.at(RXE_FLOW_A_COUNTER_NAME).string(),
                                   counter.at(RXE_FLOW_A_COUNTER_VALUE).number());
    }
}

void add_flow(PortState &port, const Attributes &message)
{
    const Nest flow(message.at(RXE_FLOW_A_FLOW));
    port.flows.emplace(flow.number(RXE_FLOW_A_FLOW_ID), flow);
}

// A figure that fell belongs to a port or flow that was made anew, and so began at 0.
std::uint64_t rise(std::uint64_t before, std::uint64_t after)
{
    return after >= before ? after - before : after;
}

} // namespace

std::string driver_of(const Attributes &message)
{
    const Record facts = decode_fields(port_fields, message);
    const auto driver = std::ranges::find(facts, "driver", &Item::key);
    // A module that is older than this program does not say, and knows no engine.
    return driver == facts.end() ? "stock" : driver->text;
}

std::uint64_t Nest::number(int type) const
{
    const auto attribute = attributes().find(type);
    return attribute ? attribute->number() : 0;
}

std::string Nest::text(Fields fields, int type) const
{
    const auto attribute = attributes().find(type);
    const auto field = std::ranges::find(fields, type, &Field::attribute);
    return attribute && field != fields.end() ? field->codec->decode(*field, *attribute).text : "";
}

std::uint64_t PortState::counter(std::string_view name) const
{
    const auto found = std::ranges::find(counters, name, &decltype(counters)::value_type::first);
    return found == counters.end() ? 0 : found->second;
}

Snapshot take_snapshot(Family &family, const std::optional<std::string> &device, Detail detail)
{
    std::vector<PortState> ports;
    family.dump(RXE_FLOW_CMD_PORT_GET, device,
                [&](const Attributes &message) { ports.push_back(decode_port(message)); });

    // A port that appears between the dumps is left to the next snapshot.
    const auto add_all = [&](int command, void (*add)(PortState &, const Attributes &)) {
        family.dump(command, device, [&](const Attributes &message) {
            const std::uint64_t ifindex = message.at(RXE_FLOW_A_IFINDEX).number();
            const auto port = std::ranges::find(ports, ifindex, &PortState::ifindex);
            if (port != ports.end())
                add(*port, message);
        });
    };
    const auto time = std::chrono::steady_clock::now();
    if (detail >= Detail::counters)
        add_all(RXE_FLOW_CMD_STATS_GET, add_counters);
    if (detail >= Detail::flows)
        add_all(RXE_FLOW_CMD_FLOW_GET, add_flow);
    return {time, std::move(ports)};
}

std::uint64_t PortChange::growth(std::string_view counter) const
{
    return rise(earlier != nullptr ? earlier->counter(counter) : 0, port.counter(counter));
}

std::uint64_t PortChange::growth(const Nest &flow, int type) const
{
    const std::uint64_t id = flow.number(RXE_FLOW_A_FLOW_ID);
    const bool is_old = earlier != nullptr && earlier->flows.contains(id);
    return rise(is_old ? earlier->flows.at(id).number(type) : 0, flow.number(type));
}

double PortChange::paused_share(std::string_view direction, std::uint64_t prio) const
{
    const std::chrono::microseconds paused(
        growth(fmt::format("{}_prio{}_pause_duration", direction, prio)));
    return std::min(paused / elapsed, 1.0);
}

std::vector<PortChange> compare_snapshots(const Snapshot &before, const Snapshot &after)
{
    std::vector<PortChange> changes;
    for (const PortState &port : after.ports) {
        const auto earlier = std::ranges::find(before.ports, port.ifindex, &PortState::ifindex);
        changes.push_back(
            {port, earlier == before.ports.end() ? nullptr : &*earlier, after.time - before.time});
    }
    return changes;
}

} // namespace rxeflow
