// SPDX-License-Identifier: GPL-2.0
#include "perf/commands/commands.hpp"
#include "perf/report/report.hpp"
#include "perf/session/session.hpp"
#include "perf/session/stream.hpp"

#include <fcntl.h>

#include <algorithm>
#include <thread>

namespace rxeflow::perf {
namespace {

// Fits the MTU of any RoCE port on Ethernet.
constexpr std::uint32_t default_ud_size = 1024;

struct ClientSettings {
    Network network;
    std::vector<Plan> plans;
    std::string started_file;
    bool json = false;
};

// The options that a --flow may set too.
void add_flow_options(Options &options, Spec &spec)
{
    add_message_options(options, spec);
    options.add({"transport", "T", "rc, uc or ud", [&spec](std::string_view text) {
                     spec.transport = static_cast<Transport>(choose(text, transport_names));
                 }});
    options.flag("verify", "check every byte", spec.verify);
    options.flag("bidirectional", "the server sends the same traffic back", spec.bidirectional);
    options.flag("ping-pong", "the server answers each send", spec.ping_pong);
    options.time("interval", "post one message per QP this often", spec.interval);
    options.time("start", "when to begin posting", spec.start);
    options.time("stop", "when to cease posting", spec.stop);
    options.number("rx-depth", "receives posted per QP", spec.rx_depth);
    options.time("rx-delay", "wait this long before posting a receive again", spec.rx_delay);
    options.flag("srq", "receive through a shared receive queue", spec.srq);
}

// `keys` is the value of a --flow, or empty.
Plan plan_group(Plan plan, const std::string &keys, const Options &common, const Network &network)
{
    Spec &spec = plan.spec;
    Options own;
    own.text("from", "ADDR", "", plan.from);
    own.text("to", "ADDR", "", plan.to);
    add_flow_options(own, spec);
    if (!keys.empty()) {
        own.parse_list(keys);
    }

    const auto unset = [&](std::string_view name) {
        return !common.given(name) && !own.given(name);
    };
    if (unset("op") && (spec.ping_pong || spec.transport == Transport::ud)) {
        spec.op = Op::send;
    }
    if (unset("size") && spec.transport == Transport::ud) {
        spec.size = default_ud_size;
    }
    complete_spec(spec, network);
    return plan;
}

ClientSettings parse_settings(Arguments arguments)
{
    ClientSettings settings;
    Plan base;
    base.spec.qp.psn = random_psn();
    std::vector<std::string> addresses;
    std::vector<std::string> groups;

    Options options;
    options.addresses("bind", "local addresses", addresses);
    options.add({"flow", "KEY=VALUE,...",
                 "flows with their own from, to and any of op to srq below",
                 [&](std::string_view keys) { groups.emplace_back(keys); }});
    options.time("duration", "length of the measuring interval", base.spec.duration);
    options.positive("count", "messages per flow, in place of a duration", base.spec.count);
    options.time("warmup", "unmeasured traffic before the interval", base.spec.warmup);
    options.time("timeline", "report delivered bytes in bins this wide", base.spec.timeline);
    options.text("started", "FILE", "create this file as traffic starts", settings.started_file);
    options.flag("json", "report as JSON; also -j", settings.json);
    add_flow_options(options, base.spec);
    add_network_options(options, settings.network);
    base.to = options.parse(arguments, "client", "SERVER");

    if (options.given("count") && options.given("duration")) {
        throw UsageError("choose either count or duration");
    }
    if (!groups.empty() && addresses.size() > 1) {
        throw UsageError("with flow, bind takes one address; give the others as from=ADDR");
    }
    addresses.resize(std::max<std::size_t>(addresses.size(), 1));
    groups.resize(std::max<std::size_t>(groups.size(), 1));
    for (const std::string &address : addresses) {
        base.from = address;
        for (const std::string &keys : groups) {
            settings.plans.push_back(plan_group(base, keys, options, settings.network));
        }
    }
    return settings;
}

// What the threads of one run share.
struct Run {
    Nanos origin{};
    const Event *interrupted = nullptr;
    std::atomic<std::uint32_t> unmeasured = 0;
    std::atomic<std::size_t> still_sending = 0;
    Event all_sent;

    void leave()
    {
        if (--still_sending == 0) {
            all_sent.raise();
        }
    }
};

// The flows of one connection, run by one thread.
class Group {
public:
    Group(Session &session, Run &run)
        : session_(&session), run_(&run), stream_(session.endpoint(), run.unmeasured)
    {
    }

    void run()
    {
        try {
            send();
        } catch (...) {
            stream_.abandon();
            run_->leave();
            throw;
        }
        run_->leave();

        // Results would compete with the flows that are still being measured.
        while (!session_->step(stream_, never, &run_->all_sent)) {
        }
        server_ = session_->ask(stream_, Done{session_->endpoint().sent()});
        session_->settle(stream_, server_.sent);
    }

    void report(ClientReport &report) const
    {
        const Endpoint &endpoint = session_->endpoint();
        report.add({.spec = endpoint.spec(),
                    .client_name = session_->local_name(),
                    .server_name = session_->remote_name(),
                    .client_qpns = endpoint.contact().qpns,
                    .server_qpns = endpoint.peer().qpns,
                    .client = {endpoint.sent(), endpoint.received(), stream_.measurements()},
                    .server = server_});
    }

private:
    void send()
    {
        std::this_thread::sleep_for(run_->origin - clock_now());
        session_->endpoint().announce_start();
        stream_.begin(run_->origin);

        const Event *watched = run_->interrupted;
        while (!stream_.finished()) {
            if (session_->step(stream_, never, watched)) {
                watched = nullptr;
                stream_.interrupt(clock_now());
                session_->channel().send(Stop{});
            }
        }
    }

    Session *session_;
    Run *run_;
    Stream stream_;
    Result server_; // empty if the connection failed
};

void measure(const ClientSettings &settings, ClientReport &report)
{
    const auto sessions = open_sessions(settings.plans, settings.network);
    Run run;
    std::deque<Group> groups;
    for (const auto &session : sessions) {
        groups.emplace_back(*session, run);
    }

    run.interrupted = &interruption();
    run.still_sending = groups.size();
    if (!settings.started_file.empty()) {
        const Descriptor file(creat(settings.started_file.c_str(), 0666),
                              "cannot create the --started file");
    }
    run.origin = common_start(groups.size());
    const auto faults =
        run_in_threads(groups.size(), [&](std::size_t index) { groups[index].run(); });

    for (std::size_t index = 0; index < groups.size(); index++) {
        groups[index].report(report);
        report.outcome.add(faults[index], sessions[index]->remote_name());
    }
}

} // namespace

int client_command(Arguments arguments)
{
    const ClientSettings settings = parse_settings(arguments);
    ClientReport report;
    report.outcome.attempt([&] { measure(settings, report); });
    return publish(report, settings.json);
}

} // namespace rxeflow::perf
