// SPDX-License-Identifier: GPL-2.0
// Runs one experiment and prints its figures as JSON. __main__.py has the list.
#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <ns3/command-line.h>
#include <ns3/simulator.h>

#include "perf/traffic/arrivals.hpp"
#include "transport.hpp"

namespace simulate {

namespace {

// Connections are set up before this.
constexpr u64 origin = 2 * ms;

struct Options {
    std::string transport;
    u32 senders = 0; // of an incast; none is the leaf and spine
    u64 gbps = 10;
    u64 link_ns = 0;
    u64 milliseconds = 0;
    Queue queue{};
    bool trim = false;
};

// Zhu et al., SIGCOMM 2015, figure 14.
rxf_cc_params dcqcn_paper_params()
{
    rxf_cc_params params = default_params();

    params.np_min_time_between_cnps = 50;
    params.rp_rate_reduce_monitor_period = 4;
    params.rp_time_reset = 55;
    params.rp_dce_tcp_rtt = 55;
    params.rp_dce_tcp_g = 1020;
    params.rp_byte_reset = 156250;
    params.rp_ai_rate = 40000;
    params.rp_clamp_tgt_rate = 1;
    return params;
}

std::unique_ptr<Transport> make_transport(Network &network, const Options &options)
{
    const std::map<std::string, const rxf_cc_ops *> controllers{{"auto", &rxf_cc_auto},
                                                                {"rogue", &rxf_cc_rogue},
                                                                {"dcqcn", &rxf_cc_dcqcn},
                                                                {"dcqcn-paper", &rxf_cc_dcqcn},
                                                                {"rcc", &rxf_cc_rcc}};
    sim::PortState settings{.line_rate_bps = options.gbps * gbit};

    if (options.transport == "dctcp" || options.transport == "bbr")
        return make_tcp(network, options.transport == "bbr" ? "TcpBbr" : "TcpDctcp");
    if (options.transport == "dcqcn-paper")
        settings.params = dcqcn_paper_params();
    return make_rxeflow(network, *controllers.at(options.transport), settings, options.trim);
}

void run_until(u64 time)
{
    ns3::Simulator::Stop(ns3::NanoSeconds(time) - ns3::Simulator::Now());
    ns3::Simulator::Run();
}

template <typename Value> Value percentile(std::vector<Value> values, size_t percent)
{
    const auto nth = values.begin() + (values.size() - 1) * percent / 100;

    std::ranges::nth_element(values, nth);
    return *nth;
}

double dropped_percent(const Network &network)
{
    return 100.0 * static_cast<double>(network.overflowed) / static_cast<double>(network.offered);
}

// Drops count from the first packet. The rest is of the last two thirds of the time.
void incast(const Options &options)
{
    constexpr u64 spread = 100 * us;
    constexpr u64 endless = 1ULL << 40;
    const u64 length = options.milliseconds * ms;
    const u64 measured = length / 3 * 2;
    Network network(options.queue);
    std::vector<Progress> flows;
    std::vector<u64> before;
    double sum = 0;
    double squares = 0;

    network.star(options.senders + 1, options.gbps * gbit, options.link_ns);
    const auto transport = make_transport(network, options);
    flows.reserve(options.senders);
    for (u32 i = 0; i < options.senders; i++)
        flows.push_back(
            transport->send(i, options.senders, origin + spread * i / options.senders, endless));

    run_until(origin + length - measured);
    std::ranges::transform(flows, std::back_inserter(before),
                           [](const Progress &flow) { return flow.delivered(); });
    network.queue_bytes.clear();
    run_until(origin + length);

    for (size_t i = 0; i < flows.size(); i++) {
        const auto packets = static_cast<double>(flows[i].delivered() - before[i]);
        sum += packets;
        squares += packets * packets;
    }
    fmt::print(R"({{"used": {}, "dropped": {}, "jain": {}, "queue": {}}})"
               "\n",
               100 * sum * packet * 8 / static_cast<double>(measured * options.gbps),
               dropped_percent(network), sum * sum / (options.senders * squares),
               percentile(network.queue_bytes, 95) / 1000.0);
}

// A message's slowdown is its time against that on an empty network with no interrupt moderation.
void leaf_spine(const Options &options)
{
    constexpr u32 leaves = 4;
    constexpr u32 hosts = 64;
    constexpr u64 greeting_time = 20 * ms;
    constexpr u64 drain_time = 500 * ms;
    const u64 rate_bps = options.gbps * gbit;
    Network network(options.queue);
    std::mt19937_64 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
    std::vector<std::function<void()>> judges;
    std::map<rxeflow::perf::SizeClass, std::vector<double>> slowdowns;

    network.leaf_spine(leaves, hosts / leaves, 4, rate_bps, options.link_ns);
    const auto transport = make_transport(network, options);
    const auto transfers = rxeflow::perf::draw_transfers(
        {.scale = 0.1,
         .bits_per_second = 0.6 * static_cast<double>(rate_bps) * hosts,
         .duration = std::chrono::milliseconds(options.milliseconds)},
        hosts);

    for (u32 from = 0; from < hosts; from++) {
        // One packet between each pair first, so that no host is new to another.
        for (u32 step = 1; step < hosts; step++)
            transport->send(from, (from + step) % hosts, origin + step * 100 * us, 1);

        for (const auto &[arrival, bytes, size_class] : transfers[from]) {
            const u32 to = (from + 1 + random() % (hosts - 1)) % hosts;
            const u64 links = from * leaves / hosts == to * leaves / hosts ? 2 : 4;
            const u64 packets = DIV_ROUND_UP(bytes, packet);
            const u64 start = greeting_time + arrival.count();
            const u64 least =
                links * options.link_ns + rxf_cc_time((packets + 1) * packet, rate_bps);
            const Progress progress = transport->send(from, to, start, packets);

            judges.emplace_back([=, &slowdowns] {
                slowdowns[size_class].push_back(
                    static_cast<double>(progress.finished_at().value_or(now()) - start) /
                    static_cast<double>(least));
            });
        }
    }

    run_until(greeting_time + options.milliseconds * ms + drain_time);
    for (const auto &judge : judges)
        judge();
    const auto &brief = slowdowns[rxeflow::perf::SizeClass::short_one];
    const auto &lengthy = slowdowns[rxeflow::perf::SizeClass::long_one];
    fmt::print(R"({{"short p50": {}, "short p99": {}, "long p50": {}, "long p99": {}, )"
               R"("dropped": {}, "messages": {}}})"
               "\n",
               percentile(brief, 50), percentile(brief, 99), percentile(lengthy, 50),
               percentile(lengthy, 99), dropped_percent(network), judges.size());
}

} // namespace

} // namespace simulate

int main(int argc, char **argv)
try {
    simulate::Options options;
    ns3::CommandLine line;

    // A packet takes 88.48 ns at 100 Gbit/s.
    ns3::Time::SetResolution(ns3::Time::PS);
    line.AddValue("transport", "a controller, dcqcn-paper, dctcp or bbr", options.transport);
    line.AddValue("senders", "of an incast; 0 is the leaf and spine", options.senders);
    line.AddValue("gbps", "the rate of each host's link", options.gbps);
    line.AddValue("link-ns", "the delay of each link", options.link_ns);
    line.AddValue("ms", "how long the traffic lasts", options.milliseconds);
    line.AddValue("buffer", "bytes for each port", options.queue.buffer);
    line.AddValue("mark-min", "bytes queued at which marks begin", options.queue.mark_min);
    line.AddValue("mark-max", "and beyond which all are marked", options.queue.mark_max);
    line.AddValue("mark-probability", "at mark-max", options.queue.mark_probability);
    line.AddValue("trim", "switches trim in place of dropping", options.trim);
    line.Parse(argc, argv);
    if (options.senders != 0)
        simulate::incast(options);
    else
        simulate::leaf_spine(options);
    ns3::Simulator::Destroy();
} catch (const std::exception &error) {
    std::fputs(error.what(), stderr);
    return 1;
}
