// SPDX-License-Identifier: GPL-2.0
#include "perf/commands/commands.hpp"
#include "perf/report/report.hpp"
#include "perf/session/ring.hpp"
#include "perf/session/session.hpp"

#include <algorithm>
#include <set>

namespace rxeflow::perf {
namespace {

// Not the server's, so that both can run on one host.
constexpr std::uint16_t default_port = 18516;
constexpr std::uint32_t default_size = 4U << 20;
constexpr std::size_t max_ranks = 1024;

Ring parse_ring(Arguments arguments, bool &as_json)
{
    Ring ring;
    ring.network.port = default_port;
    ring.spec.op = Op::send;
    ring.spec.size = default_size;
    ring.spec.count = 1;
    ring.spec.qp.psn = random_psn();

    Options options;
    options.size("size", "bytes in the vector", ring.spec.size);
    options.positive("count", "rounds", ring.spec.count);
    options.flag("json", "report as JSON; also -j", as_json);
    add_qp_options(options, ring.spec.qp);
    add_network_options(options, ring.network);
    ring.hosts = split_list(options.parse(arguments, "allreduce", "HOST,HOST..."));

    const std::size_t distinct = std::set(ring.hosts.begin(), ring.hosts.end()).size();
    if (distinct != ring.hosts.size() || distinct < 2 || distinct > max_ranks) {
        throw UsageError("a ring needs from 2 to 1024 hosts, each named once");
    }
    if (ring.spec.size % sizeof(std::uint32_t) != 0) {
        throw UsageError("size must be a multiple of 4");
    }
    complete_spec(ring.spec, ring.network);
    return ring;
}

std::vector<std::uint32_t> local_ranks(const Ring &ring)
{
    std::vector<std::uint32_t> ranks;
    for (std::uint32_t rank = 0; rank < ring.ranks(); rank++) {
        if (Device::has(Address::resolve(ring.hosts[rank], 0))) {
            ranks.push_back(rank);
        }
    }
    if (ranks.empty()) {
        throw std::runtime_error("no RDMA device here has the address of any host in the ring");
    }
    return ranks;
}

void measure(const Ring &ring, AllreduceReport &report)
{
    const std::vector<std::uint32_t> ranks = local_ranks(ring);
    std::vector<std::vector<Nanos>> times(ranks.size());
    std::vector<Fault> faults(ranks.size());
    const auto thrown = run_in_threads(ranks.size(), [&](std::size_t index) {
        faults[index] = Rank(ring, ranks[index]).run(times[index]);
    });

    std::size_t rounds = ring.spec.count;
    for (std::size_t index = 0; index < ranks.size(); index++) {
        report.outcome.add(faults[index] ? faults[index] : thrown[index], ring.hosts[ranks[index]]);
        report.verified_bytes += times[index].size() * ring.spec.size;
        rounds = std::min(rounds, times[index].size());
    }
    report.rounds.resize(rounds);
    for (const auto &own : times) {
        for (std::size_t round = 0; round < rounds; round++) {
            report.rounds[round] = std::max(report.rounds[round], own[round]);
        }
    }
}

} // namespace

int allreduce_command(Arguments arguments)
{
    bool as_json = false;
    const Ring ring = parse_ring(arguments, as_json);
    AllreduceReport report;
    report.ranks = ring.ranks();
    report.size = ring.spec.size;
    report.outcome.attempt([&] { measure(ring, report); });
    return publish(report, as_json);
}

} // namespace rxeflow::perf
