// SPDX-License-Identifier: GPL-2.0
// What the commands found, and its printing.
#pragma once

#include "perf/net/protocol.hpp"

#include <cstdlib>
#include <functional>
#include <map>

namespace rxeflow::perf {

using ErrorCounts = std::map<std::string, std::uint64_t>;

struct Outcome {
    ErrorCounts errors;
    std::vector<std::string> failures; // the first few, as sentences

    [[nodiscard]] bool ok() const { return errors.empty(); }
    // These ignore empty faults.
    void add(const Fault &fault, const std::string &where);
    void add(std::span<const Tally> tallies, const std::string &from, const std::string &to);
    // Runs `job`, and records what it throws as a `connection` error.
    void attempt(const std::function<void()> &job);
    void print_failures() const;
};

std::uint64_t verified_bytes(std::span<const Tally> tallies);

// Megabits per second; 0 if no time passed.
double mbps(std::uint64_t bytes, Nanos time);

struct FlowReport {
    std::string from;
    std::string to;
    std::uint32_t qpn = 0;
    std::uint32_t peer_qpn = 0;
    Op op = Op::write;
    std::uint32_t size = 0;
    ErrorCounts errors;
    std::uint64_t verified_bytes = 0;
    std::uint64_t lost = 0;
    Measurement measured;

    [[nodiscard]] Nanos time() const { return measured.end - measured.begin; }
    [[nodiscard]] double goodput_mbps() const { return mbps(measured.bytes, time()); }
};

// Both ends' views of one connection. The server's is empty if it never came.
struct GroupResult {
    Spec spec;
    std::string client_name;
    std::string server_name;
    std::vector<std::uint32_t> client_qpns;
    std::vector<std::uint32_t> server_qpns;
    Result client;
    Result server;
};

struct ClientReport {
    Outcome outcome;
    std::vector<FlowReport> flows;
    Nanos timeline_interval{};
    // Over all flows.
    Nanos time{};
    std::uint64_t bytes = 0;
    std::uint64_t messages = 0;
    std::uint64_t verified_bytes = 0;
    std::uint64_t lost = 0;
    Histogram latency;

    void add(const GroupResult &group);
    [[nodiscard]] double jain() const;
};

struct WorkloadReport {
    Outcome outcome;
    std::uint64_t transfers = 0;
    std::uint64_t waited = 0;
    std::uint64_t bytes = 0;
    std::uint64_t verified_bytes = 0;
    Nanos time{};
    double offered_mbps = 0;
    Histogram all;
    Histogram short_ones;
    Histogram medium_ones;
    Histogram long_ones;
};

struct AllreduceReport {
    Outcome outcome;
    std::uint32_t ranks = 0;
    std::uint32_t size = 0;
    std::uint64_t verified_bytes = 0;
    std::vector<Nanos> rounds;

    [[nodiscard]] std::uint32_t steps() const { return 2 * (ranks - 1); }
    [[nodiscard]] Nanos mean() const;
    [[nodiscard]] double goodput_mbps() const;
};

struct ReconnectReport {
    Outcome outcome;
    std::uint64_t rounds = 0;
    std::uint64_t interrupted = 0;
    std::uint64_t verified_bytes = 0;
};

struct PairReport {
    std::string from; // as the list of hosts names them
    std::string to;
    Finding finding;
};

struct MeshReport {
    Outcome outcome;
    std::uint32_t size = 0;
    std::vector<PairReport> pairs;

    void add(const PairReport &pair);
};

std::string to_text(const ClientReport &report);
std::string to_text(const WorkloadReport &report);
std::string to_text(const AllreduceReport &report);
std::string to_text(const ReconnectReport &report);
std::string to_text(const MeshReport &report);

std::string to_json(const ClientReport &report);
std::string to_json(const WorkloadReport &report);
std::string to_json(const AllreduceReport &report);
std::string to_json(const ReconnectReport &report);
std::string to_json(const MeshReport &report);

std::string to_prometheus(const MeshReport &report);

// Prints the report and the failures, and gives the exit status.
int publish(const std::string &report, const Outcome &outcome);

template <typename Report> int publish(const Report &report, bool json)
{
    return publish(json ? to_json(report) : to_text(report), report.outcome);
}

} // namespace rxeflow::perf
