// SPDX-License-Identifier: GPL-2.0
#include "perf/report/report.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace rxeflow::perf {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value)
{
    return std::round(value * 1e6) / 1e6;
}

double microseconds(Nanos time)
{
    return std::chrono::duration<double, std::micro>(time).count();
}

double milliseconds(Nanos time)
{
    return std::chrono::duration<double, std::milli>(time).count();
}

Json describe(const Histogram &times)
{
    Json object;
    object["samples"] = times.samples;
    object["min"] = microseconds(times.min);
    object["mean"] = microseconds(times.mean());
    object["p50"] = microseconds(times.percentile(500));
    object["p90"] = microseconds(times.percentile(900));
    object["p99"] = microseconds(times.percentile(990));
    object["p99_9"] = microseconds(times.percentile(999));
    object["max"] = microseconds(times.max);
    return object;
}

Json describe(const FlowReport &flow, bool with_timeline)
{
    Json object;
    object["from"] = flow.from;
    object["to"] = flow.to;
    object["qpn"] = flow.qpn;
    object["peer_qpn"] = flow.peer_qpn;
    object["op"] = op_names.at(static_cast<std::size_t>(flow.op));
    object["size"] = flow.size;
    object["errors"] = flow.errors;
    object["seconds"] = to_seconds(flow.time());
    object["bytes"] = flow.measured.bytes;
    object["messages"] = flow.measured.messages;
    object["verified_bytes"] = flow.verified_bytes;
    object["lost"] = flow.lost;
    object["goodput_mbps"] = rounded(flow.goodput_mbps());
    object["latency_us"] = describe(flow.measured.latency);
    if (with_timeline) {
        object["timeline_bytes"] = flow.measured.timeline;
    }
    return object;
}

Json describe(const PairReport &pair)
{
    const Fault &fault = pair.finding.fault;
    Json object;
    object["from"] = pair.from;
    object["to"] = pair.to;
    object["error"] = fault ? Json(fault.name) : Json();
    object["failure"] = fault ? Json(fault.detail) : Json();
    object["latency_us"] = describe(pair.finding.round_trips);
    return object;
}

Json begin_report(const char *command, const Outcome &outcome)
{
    Json object;
    object["command"] = command;
    object["ok"] = outcome.ok();
    object["errors"] = outcome.errors;
    object["failures"] = outcome.failures;
    return object;
}

std::string line_of(const Json &object)
{
    return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace

std::string to_json(const ClientReport &report)
{
    const bool with_timeline = report.timeline_interval != Nanos{};
    Json object = begin_report("client", report.outcome);
    object["seconds"] = to_seconds(report.time);
    object["bytes"] = report.bytes;
    object["messages"] = report.messages;
    object["verified_bytes"] = report.verified_bytes;
    object["lost"] = report.lost;
    object["goodput_mbps"] = rounded(mbps(report.bytes, report.time));
    object["jain"] = rounded(report.jain());
    object["latency_us"] = describe(report.latency);
    if (with_timeline) {
        object["timeline_interval_us"] = microseconds(report.timeline_interval);
    }
    Json &flows = object["flows"] = Json::array();
    for (const FlowReport &flow : report.flows) {
        flows.push_back(describe(flow, with_timeline));
    }
    return line_of(object);
}

std::string to_json(const WorkloadReport &report)
{
    Json object = begin_report("workload", report.outcome);
    object["transfers"] = report.transfers;
    object["completed"] = report.all.samples;
    object["waited"] = report.waited;
    object["bytes"] = report.bytes;
    object["verified_bytes"] = report.verified_bytes;
    object["seconds"] = to_seconds(report.time);
    object["offered_mbps"] = rounded(report.offered_mbps);
    object["goodput_mbps"] = rounded(mbps(report.bytes, report.time));
    Json &times = object["fct_us"];
    times["all"] = describe(report.all);
    times["short"] = describe(report.short_ones);
    times["medium"] = describe(report.medium_ones);
    times["long"] = describe(report.long_ones);
    return line_of(object);
}

std::string to_json(const AllreduceReport &report)
{
    Json object = begin_report("allreduce", report.outcome);
    object["ranks"] = report.ranks;
    object["size"] = report.size;
    object["steps"] = report.steps();
    object["verified_bytes"] = report.verified_bytes;
    Json &rounds = object["rounds_ms"] = Json::array();
    for (const Nanos round : report.rounds) {
        rounds.push_back(milliseconds(round));
    }
    object["completion_ms"] = milliseconds(report.mean());
    object["goodput_mbps"] = rounded(report.goodput_mbps());
    return line_of(object);
}

std::string to_json(const ReconnectReport &report)
{
    Json object = begin_report("reconnect", report.outcome);
    object["rounds"] = report.rounds;
    object["interrupted"] = report.interrupted;
    object["verified_bytes"] = report.verified_bytes;
    return line_of(object);
}

std::string to_json(const MeshReport &report)
{
    Json object = begin_report("mesh", report.outcome);
    object["size"] = report.size;
    Json &pairs = object["pairs"] = Json::array();
    for (const PairReport &pair : report.pairs) {
        pairs.push_back(describe(pair));
    }
    return line_of(object);
}

} // namespace rxeflow::perf
