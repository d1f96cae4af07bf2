// SPDX-License-Identifier: GPL-2.0
// What rxeflow-perf reads: its peers' messages, and lists of hosts.
#include "target.hpp"

#include "perf/net/hosts.hpp"
#include "perf/net/protocol.hpp"
#include "perf/traffic/layout.hpp"

#include <algorithm>
#include <set>

namespace rxeflow::perf {
namespace {

template <typename Refusal, typename Job> bool succeeds(const Job &job)
{
    try {
        job();
        return true;
    } catch (const Refusal &) {
        return false;
    }
}

// Each buffer that a client's spec has the server use lies within what it is charged for.
void use(const Hello &hello)
{
    const Spec &spec = hello.spec;
    succeeds<std::runtime_error>([&] { validate(hello.contact, spec.qps); });
    if (!succeeds<UsageError>([&] { validate(spec); }))
        return;

    const Layout layout(spec, Side::server);
    const auto fits = [&](std::uint64_t offset, std::uint64_t size) {
        return offset <= layout.total() && size <= layout.total() - offset;
    };
    const std::uint32_t qp = spec.qps - 1;
    if (spec.uses(is_write))
        REQUIRE(fits(layout.write_slot(qp, spec.seed), spec.size));
    if (spec.uses(is_atomic))
        REQUIRE(fits(layout.counter(qp), atomic_size));
    if (spec.uses(is_send))
        REQUIRE(fits(layout.receive_buffer(spec.receives_in_all() - 1),
                     spec.size + layout.receive_header()));
}

void use(const Histogram &times)
{
    Histogram total = times;
    total.merge(times);
    REQUIRE(total.percentile(990) <= total.max && total.mean() >= Nanos{});
}

void use(const Result &result)
{
    for (const Measurement &measurement : result.measured)
        use(measurement.latency);
}

void use(const Findings &answer)
{
    for (const Finding &finding : answer.findings)
        use(finding.round_trips);
}

void use(const Survey &survey)
{
    succeeds<UsageError>([&] { validate(survey.probing); });
}

// It is printed on a terminal.
void use(const Failure &failure)
{
    REQUIRE(std::ranges::all_of(failure.reason, [](char c) { return c >= ' ' && c <= '~'; }));
}

void use(const auto & /*message*/) {}

std::string body_of(const Message &message)
{
    const std::string frame = encode(message);
    REQUIRE(frame_header_size + decode_body_size(frame, frame.size()) == frame.size());
    return frame.substr(frame_header_size);
}

// The input is tried both as a frame's header and as its body.
void fuzz_control(std::string_view input)
{
    constexpr std::size_t limit = 4096;
    succeeds<std::runtime_error>([&] { REQUIRE(decode_body_size(input, limit) <= limit); });

    Message message;
    if (!succeeds<std::runtime_error>([&] { message = decode_body(input); }))
        return;
    const std::string body = body_of(message);
    REQUIRE(body_of(decode_body(body)) == body);
    std::visit([](const auto &alternative) { use(alternative); }, message);
}

Seeds control_seeds()
{
    using namespace std::chrono_literals;
    const Contact contact{.mtu = 1024, .qpns = {17}};
    const Tally tally{.messages = 1, .fault = {"stalled", "nothing completed"}};
    Histogram times;
    times.add(5us);
    times.add(max_time * 200);

    Seeds seeds{encode(Stop{})};
    for (const Message &message : std::initializer_list<Message>{
             Hello{{.op = Op::mix, .verify = true, .srq = true, .stall_timeout = 1s}, contact},
             Hello{{.op = Op::send, .transport = Transport::ud, .stall_timeout = 1s}, contact},
             Accept{contact}, Stop{}, Reconnect{{tally}}, Done{{tally}},
             Result{{tally}, {}, {{.latency = times, .timeline = {1, 2}}}}, Survey{{}, {Gid{}}},
             Underway{}, Findings{{{tally.fault, times}}}, Failure{"no"}})
        seeds.push_back(body_of(message));
    return seeds;
}

void fuzz_hosts(std::string_view input)
{
    std::vector<std::string> hosts;
    if (!succeeds<UsageError>([&] { hosts = parse_hosts(input); }))
        return;
    REQUIRE(!hosts.empty() && hosts.size() <= max_hosts);
    REQUIRE(std::set(hosts.begin(), hosts.end()).size() == hosts.size());

    std::string list;
    for (const std::string &host : hosts) {
        REQUIRE(!host.empty() && host.size() <= max_host_name);
        REQUIRE(std::ranges::all_of(host, [](char c) { return c > ' ' && c <= '~'; }));
        list += host + ',';
    }
    REQUIRE(parse_hosts(list) == hosts);
}

Seeds hosts_seeds()
{
    return {"a,198.18.0.1,fe80::1%eth0", "# rack\r\na b\t# spare\n\nc\n",
            std::string(max_host_name, 'x')};
}

const Target control_target("perf-control", 2000, fuzz_control, control_seeds);
const Target hosts_target("perf-hosts", 5000, fuzz_hosts, hosts_seeds);

} // namespace
} // namespace rxeflow::perf
