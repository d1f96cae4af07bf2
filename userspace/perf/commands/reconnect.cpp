// SPDX-License-Identifier: GPL-2.0
// A QP that is reset and connected again keeps its number. With the same first PSN too, a packet
// left over from the old connection looks valid in the new one. Only its contents tell them apart.
#include "perf/commands/commands.hpp"
#include "perf/report/report.hpp"
#include "perf/session/session.hpp"

#include <random>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 2> via_names{"error", "reset"};

struct ReconnectSettings {
    Network network;
    Plan plan;
    std::uint64_t rounds = 10;
    std::uint64_t count = 16;
    std::uint32_t seed = 1;
    bool via_error = true;
    Nanos after = 20ms;
    Nanos pause{};
    Nanos quiet{};
    bool json = false;
};

ReconnectSettings parse_reconnect(Arguments arguments)
{
    ReconnectSettings settings;
    Spec &spec = settings.plan.spec;
    spec.verify = true;
    spec.qp.psn = random_psn();

    Options options;
    options.text("bind", "ADDR", "local address", settings.plan.from);
    options.positive("rounds", "how often to break the connection", settings.rounds);
    options.add({"via", "STATE", "error or reset", [&](std::string_view state) {
                     settings.via_error = choose(state, via_names) == 0;
                 }});
    options.time("after", "the latest that the break comes", settings.after);
    options.time("pause", "how long both QPs stay in reset", settings.pause);
    options.time("quiet", "how long the new connection idles", settings.quiet);
    options.positive("count", "messages per QP on the new connection", settings.count);
    options.number("seed", "for the times of the breaks", settings.seed);
    options.flag("json", "report as JSON; also -j", settings.json);
    add_message_options(options, spec);
    add_network_options(options, settings.network);
    settings.plan.to = options.parse(arguments, "reconnect", "SERVER");

    if (settings.pause > max_reconnect_pause) {
        throw UsageError("pause must be at most 60s");
    }
    complete_spec(spec, settings.network);
    return settings;
}

// Keeps every QP full until it has sent `count` messages.
class Burst final : public Driver {
public:
    Burst(Endpoint &endpoint, std::uint64_t count) : endpoint_(&endpoint), count_(count)
    {
        for (std::uint32_t qp = 0; qp < endpoint.spec().qps; qp++) {
            fill(qp, clock_now());
        }
    }

    void completed(std::uint32_t qp, const Request & /*request*/, Nanos now) override
    {
        fill(qp, now);
    }

private:
    void fill(std::uint32_t qp, Nanos now)
    {
        while (endpoint_->requester(qp).issued() < count_ && endpoint_->can_post(qp)) {
            endpoint_->post(qp, endpoint_->spec().size, now);
        }
    }

    Endpoint *endpoint_;
    std::uint64_t count_;
};

class Reconnector {
public:
    Reconnector(const ReconnectSettings &settings, ReconnectReport &report)
        : settings_(&settings), report_(&report), session_(settings.plan, settings.network)
    {
    }

    void run()
    {
        std::mt19937_64 engine(settings_->seed);
        const auto latest = static_cast<std::uint64_t>(settings_->after.count());
        while (report_->rounds < settings_->rounds && report_->outcome.ok()) {
            send_doomed(Nanos(engine() % (latest + 1)));
            reconnect();
            run_for(passive_, settings_->quiet);
            send_to_the_end();
            reconnect();
            report_->rounds += report_->outcome.ok() ? 1 : 0;
        }
        record(session_.ask(passive_, Done{session_.endpoint().sent()}).received);
    }

private:
    void run_for(Driver &driver, Nanos time)
    {
        const Nanos deadline = clock_now() + time;
        while (clock_now() < deadline) {
            session_.step(driver, deadline);
        }
    }

    void send_doomed(Nanos time)
    {
        Endpoint &endpoint = session_.endpoint();
        Burst burst(endpoint, UINT64_MAX);
        run_for(burst, time);
        for (std::uint32_t qp = 0; qp < endpoint.spec().qps; qp++) {
            report_->interrupted += endpoint.requester(qp).outstanding();
        }
    }

    void send_to_the_end()
    {
        Burst burst(session_.endpoint(), settings_->count);
        while (!session_.endpoint().idle()) {
            session_.step(burst);
        }
    }

    void reconnect()
    {
        Endpoint &endpoint = session_.endpoint();
        endpoint.disconnect(settings_->via_error);
        const Reconnect request{endpoint.sent(), settings_->via_error, settings_->pause};
        record(request.sent);
        record(session_.ask(passive_, request, settings_->pause).received);
        endpoint.reconnect();
    }

    void record(const std::vector<Tally> &tallies)
    {
        report_->outcome.add(tallies, session_.local_name(), session_.remote_name());
        report_->verified_bytes += verified_bytes(tallies);
    }

    const ReconnectSettings *settings_;
    ReconnectReport *report_;
    Session session_;
    Driver passive_;
};

} // namespace

int reconnect_command(Arguments arguments)
{
    const ReconnectSettings settings = parse_reconnect(arguments);
    ReconnectReport report;
    report.outcome.attempt([&] { Reconnector(settings, report).run(); });
    return publish(report, settings.json);
}

} // namespace rxeflow::perf
