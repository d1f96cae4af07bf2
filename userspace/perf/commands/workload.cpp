// SPDX-License-Identifier: GPL-2.0
#include "common/units.hpp"
#include "perf/commands/commands.hpp"
#include "perf/report/report.hpp"
#include "perf/session/session.hpp"
#include "perf/traffic/arrivals.hpp"

#include <algorithm>

namespace rxeflow::perf {
namespace {

constexpr std::uint32_t default_qps = 32;

struct WorkloadSettings {
    Network network;
    std::vector<Plan> plans;
    Nanos duration{};
    std::vector<std::vector<Transfer>> transfers; // for each plan
    bool json = false;
};

WorkloadSettings parse_workload(Arguments arguments)
{
    WorkloadSettings settings;
    Plan plan;
    plan.spec.qps = default_qps;
    plan.spec.variable_size = true;
    plan.spec.qp.psn = random_psn();
    Demand demand;
    std::vector<std::string> addresses;
    std::uint64_t speed = 0;
    double load = 0.6;

    Options options;
    options.addresses("bind", "local addresses", addresses);
    options.add({"speed", "RATE", "the bottleneck's rate", [&](std::string_view text) {
                     speed = parsed(parse_rate(text), "a rate such as 100mbit");
                 }});
    options.fraction("load", "offered payload as a share of the speed", load);
    options.time("duration", "how long transfers keep arriving", plan.spec.duration);
    options.add({"distribution", "D", "web-search or fixed:SIZE",
                 [&](std::string_view name) { demand.sizes = SizeDistribution(name); }});
    options.fraction("scale", "multiplies every transfer's size", demand.scale);
    options.number("seed", "of the arrivals", demand.seed);
    options.flag("verify", "check every byte", plan.spec.verify);
    options.flag("json", "report as JSON; also -j", settings.json);
    add_message_options(options, plan.spec);
    add_network_options(options, settings.network);
    plan.to = options.parse(arguments, "workload", "SERVER");

    if (speed == 0) {
        throw UsageError("workload needs the bottleneck's rate, such as --speed 100mbit");
    }
    if (is_atomic(plan.spec.op) || plan.spec.op == Op::mix || plan.spec.size == 0) {
        throw UsageError("workload needs writes, reads or sends of a size above 0");
    }
    addresses.resize(std::max<std::size_t>(addresses.size(), 1));
    for (const std::string &address : addresses) {
        plan.from = address;
        complete_spec(plan.spec, settings.network);
        settings.plans.push_back(plan);
    }
    demand.bits_per_second = load * static_cast<double>(speed);
    demand.duration = settings.duration = plan.spec.duration;
    settings.transfers = draw_transfers(demand, addresses.size());
    return settings;
}

// Gives one sender's transfers to its QPs as they arrive.
class Dispatcher final : public Driver {
public:
    Dispatcher(Endpoint &endpoint, std::span<const Transfer> transfers)
        : endpoint_(&endpoint), transfers_(transfers), jobs_(endpoint.spec().qps),
          working_qps_(endpoint.spec().qps), ended_at_(transfers.size(), never)
    {
        for (std::uint32_t qp = working_qps_; qp > 0; qp--) {
            idle_qps_.push_back(qp - 1);
        }
    }

    void begin(Nanos origin) { origin_ = origin; }

    [[nodiscard]] bool finished() const
    {
        const bool all_idle = idle_qps_.size() == working_qps_;
        return all_idle && (started_ == transfers_.size() || working_qps_ == 0);
    }

    [[nodiscard]] Nanos next_tick() const override
    {
        return arrived_ < transfers_.size() ? origin_ + transfers_[arrived_].arrival : never;
    }

    void tick(Nanos now) override
    {
        while (next_tick() <= now) {
            arrived_++;
            waited_ += idle_qps_.empty() ? 1 : 0;
            start_waiting(now);
        }
    }

    void completed(std::uint32_t qp, const Request & /*request*/, Nanos now) override
    {
        feed(qp, now);
        if (!endpoint_->busy(qp)) {
            ended_at_[jobs_[qp].transfer] = now - origin_;
            idle_qps_.push_back(qp);
            start_waiting(now);
        }
    }

    void failed(std::uint32_t qp) override
    {
        working_qps_--;
        std::erase(idle_qps_, qp);
    }

    void report(WorkloadReport &report) const
    {
        const std::array by_class{&report.short_ones, &report.medium_ones, &report.long_ones};
        report.waited += waited_;
        for (std::size_t index = 0; index < transfers_.size(); index++) {
            if (ended_at_[index] == never) {
                continue;
            }
            const Transfer &transfer = transfers_[index];
            const Nanos taken = ended_at_[index] - transfer.arrival;
            report.all.add(taken);
            by_class.at(static_cast<std::size_t>(transfer.size_class))->add(taken);
            report.bytes += transfer.bytes;
            report.time = std::max(report.time, ended_at_[index]);
        }
    }

private:
    struct Job {
        std::size_t transfer = 0;
        std::uint64_t unposted_bytes = 0;
    };

    void start_waiting(Nanos now)
    {
        while (started_ < arrived_ && !idle_qps_.empty()) {
            const std::uint32_t qp = idle_qps_.back();
            idle_qps_.pop_back();
            jobs_[qp] = {started_, transfers_[started_].bytes};
            started_++;
            feed(qp, now);
        }
    }

    void feed(std::uint32_t qp, Nanos now)
    {
        std::uint64_t &left = jobs_[qp].unposted_bytes;
        while (left != 0 && endpoint_->can_post(qp)) {
            const std::uint64_t length = std::min<std::uint64_t>(left, endpoint_->spec().size);
            endpoint_->post(qp, static_cast<std::uint32_t>(length), now);
            left -= length;
        }
    }

    Endpoint *endpoint_;
    std::span<const Transfer> transfers_;
    std::vector<Job> jobs_;               // by QP
    std::vector<std::uint32_t> idle_qps_; // the most recently used last, and taken first
    std::uint32_t working_qps_;
    std::vector<Nanos> ended_at_; // by transfer
    Nanos origin_{};
    std::size_t arrived_ = 0;
    std::size_t started_ = 0;
    std::uint64_t waited_ = 0;
};

void count_offered(const WorkloadSettings &settings, WorkloadReport &report)
{
    std::uint64_t bytes = 0;
    for (const auto &transfers : settings.transfers) {
        report.transfers += transfers.size();
        for (const Transfer &transfer : transfers) {
            bytes += transfer.bytes;
        }
    }
    report.offered_mbps = mbps(bytes, settings.duration);
    report.time = settings.duration;
}

void measure(const WorkloadSettings &settings, WorkloadReport &report)
{
    const auto sessions = open_sessions(settings.plans, settings.network);
    std::deque<Dispatcher> dispatchers;
    for (std::size_t index = 0; index < sessions.size(); index++) {
        dispatchers.emplace_back(sessions[index]->endpoint(), settings.transfers[index]);
    }

    const Nanos origin = common_start(sessions.size());
    const auto faults = run_in_threads(sessions.size(), [&](std::size_t index) {
        dispatchers[index].begin(origin);
        while (!dispatchers[index].finished()) {
            sessions[index]->step(dispatchers[index]);
        }
    });

    std::vector<Result> results(sessions.size());
    const auto late_faults = run_in_threads(sessions.size(), [&](std::size_t index) {
        if (!faults[index]) {
            Driver passive;
            results[index] =
                sessions[index]->ask(passive, Done{sessions[index]->endpoint().sent()});
        }
    });

    for (std::size_t index = 0; index < sessions.size(); index++) {
        const Session &session = *sessions[index];
        dispatchers[index].report(report);
        for (const auto &tallies : {session.endpoint().sent(), results[index].received}) {
            report.outcome.add(tallies, session.local_name(), session.remote_name());
            report.verified_bytes += verified_bytes(tallies);
        }
        report.outcome.add(faults[index] ? faults[index] : late_faults[index],
                           session.remote_name());
    }
}

} // namespace

int workload_command(Arguments arguments)
{
    const WorkloadSettings settings = parse_workload(arguments);
    WorkloadReport report;
    count_offered(settings, report);
    report.outcome.attempt([&] { measure(settings, report); });
    return publish(report, settings.json);
}

} // namespace rxeflow::perf
