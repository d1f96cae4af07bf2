// SPDX-License-Identifier: GPL-2.0
#include "runner.hpp"

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

#include <poll.h>

#include "failure.hpp"

namespace {

// For QPs that may stall, so waiting longer would prove nothing.
constexpr std::chrono::milliseconds short_patience{150};
constexpr std::chrono::microseconds midway_step{500};

constexpr std::pair<const char *, ibv_wc_status> error_names[] = {
    {"retry-exceeded", IBV_WC_RETRY_EXC_ERR},
    {"rnr-exceeded", IBV_WC_RNR_RETRY_EXC_ERR},
    {"remote-access", IBV_WC_REM_ACCESS_ERR},
};

std::set<ibv_wc_status> named_errors(Statement &statement)
{
    std::set<ibv_wc_status> errors;

    for (const auto &[name, status] : error_names) {
        if (statement.flag(name))
            errors.insert(status);
    }
    return errors;
}

} // namespace

Runner::Runner(const std::string &first, const std::string &second, const Router &router)
    : router_(router), hosts_{Host(first), Host(second)},
      memory_{Memory(hosts_[0], 1), Memory(hosts_[1], 2)}
{
}

void Runner::run(Statement &statement)
{
    static const std::map<std::string, void (Runner::*)(Statement &)> handlers{
        {"connect", &Runner::connect},  {"error", &Runner::error},
        {"reset", &Runner::disconnect}, {"destroy", &Runner::disconnect},
        {"receive", &Runner::receive},  {"allow", &Runner::allow},
        {"expect", &Runner::expect},    {"wait", &Runner::wait},
        {"midway", &Runner::midway},    {"pending", &Runner::pending},
        {"query", &Runner::query},      {"reserve", &Runner::reserve},
        {"dark", &Runner::outage},      {"light", &Runner::outage},
    };
    const std::string &verb = statement.verb;
    const auto *operation = std::ranges::find(operations, verb, &Operation::name);

    if (operation != std::end(operations)) {
        post_all(*operation, statement);
    } else if (handlers.contains(verb)) {
        (this->*handlers.at(verb))(statement);
    } else if (verb == "sleep") {
        const auto until = Clock::now() + std::chrono::microseconds(statement.number());
        for (; Clock::now() < until; take_completions())
            sleep_on_events(until - Clock::now());
    } else if (verb == "drain") {
        router_.drain(statement.flag("empty"));
    } else if (verb == "patience") {
        patience_ = std::chrono::microseconds(statement.number());
    } else if (verb == "mark") {
        mark_ = Clock::now();
    } else if (verb == "sync") {
        fmt::print("ok {}\n", (Clock::now() - mark_) / std::chrono::microseconds(1));
        std::fflush(stdout);
    } else {
        throw Failure(Verdict::broken, "there is no statement '{}'", verb);
    }
    statement.refuse_unused();
}

std::string Runner::finish()
{
    size_t succeeded = 0, bytes = 0;

    while (!slots_.empty())
        disconnect(Name(slots_.begin()->first), true);
    for (size_t host = 0; host < memory_.size(); host++) {
        if (!memory_[host].is_zero())
            throw Failure(Verdict::wrong, "host {} was written to out of bounds, or after a reset",
                          host + 1);
    }
    for (const Request &request : requests_) {
        succeeded += request.succeeded;
        bytes += request.succeeded ? request.target.size : 0;
    }
    return fmt::format("{} of {} requests succeeded, with {} bytes on {} connections", succeeded,
                       requests_.size(), bytes, ends_.size() / 2);
}

Runner::Slot &Runner::connected(const Name &name)
{
    const auto slot = slots_.find(name);

    if (slot == slots_.end() || !slot->second.end)
        throw Failure(Verdict::broken, "{} is not connected", name.text());
    return slot->second;
}

void Runner::connect(Statement &statement)
{
    const size_t pairs = statement.names.size() / 2;
    const uint64_t mtu = statement.option("mtu", 1024);
    const Attributes attributes{
        .timeout = static_cast<uint8_t>(statement.option("timeout", 14)),
        .retry = static_cast<uint8_t>(statement.option("retry", 7)),
        .rnr_retry = static_cast<uint8_t>(statement.option("rnr-retry", 7)),
        .rnr_timer = static_cast<uint8_t>(statement.option("rnr-timer", 12)),
        .reads = static_cast<uint8_t>(statement.option("reads", 16)),
        .mtu = static_cast<ibv_mtu>(std::bit_width(mtu / 256)),
    };
    const uint32_t depth = statement.option("depth", 127);
    const uint32_t first_psn = statement.option("psn", 0);
    const uint32_t psns[] = {first_psn,
                             static_cast<uint32_t>(statement.option("peer-psn", first_psn))};

    if (pairs == 0 || statement.names.size() % 2 != 0)
        throw Failure(Verdict::broken, "QPs are connected in pairs");
    for (size_t pair = 0; pair < pairs; pair++) {
        std::array<Slot *, 2> both{};
        for (size_t side = 0; side < 2; side++) {
            const Name &name = statement.names[side * pairs + pair];
            if (!slots_.contains(name))
                slots_.emplace(name, Slot{QueuePair(hosts_[name.host], depth)});
            Slot *slot = both[side] = &slots_.at(name);
            if (slot->end)
                throw Failure(Verdict::broken, "{} has not been reset", name.text());
            slot->end = &ends_.emplace_back(End{name.text(), name.host, slot->qp.get()->qp_num});
            qps_[slot->end] = slot->qp.get();
        }
        for (size_t side = 0; side < 2; side++)
            both[side]->end->peer = both[1 - side]->end;
        for (size_t side = 0; side < 2; side++)
            both[side]->qp.connect(both[1 - side]->qp, attributes, psns[side], psns[1 - side]);
    }
}

void Runner::error(Statement &statement)
{
    for (const Name &name : statement.names) {
        Slot &slot = connected(name);
        slot.qp.move_to(IBV_QPS_ERR);
        // Completions from before the change may still be in the queue, successes among them.
        slot.end->allowed.insert(IBV_WC_WR_FLUSH_ERR);
        slot.end->stopped = true;
    }
}

void Runner::disconnect(Statement &statement)
{
    for (const Name &name : statement.names)
        disconnect(name, statement.verb == "destroy");
}

void Runner::disconnect(const Name &name, bool destroy)
{
    const auto slot = slots_.find(name);

    if (slot == slots_.end())
        throw Failure(Verdict::broken, "there is no {}", name.text());

    End *end = std::exchange(slot->second.end, nullptr);
    if (destroy)
        slots_.erase(slot);
    else
        slot->second.qp.move_to(IBV_QPS_RESET);
    if (!end)
        return;
    end->stopped = true;
    take_completions();
    end->close();
}

void Runner::post_all(const Operation &operation, Statement &statement)
{
    const uint32_t size = operation.is_atomic() ? sizeof(uint64_t) : statement.number();
    const uint64_t count = statement.option("count", 1);
    const Manner manner{statement.flag("fence"),    statement.flag("unsignaled"),
                        statement.flag("late"),     statement.flag("chained"),
                        statement.flag("mismatch"), statement.flag("bad-key")};
    std::vector<Name> &names = statement.names;

    if (statement.flag("shuffled")) {
        for (size_t left = names.size(); left > 1; left--)
            std::swap(names[left - 1], names[random_.next() % left]);
    }
    for (uint64_t round = 0; round < count; round++) {
        for (const Name &name : names)
            post(connected(name), operation, size, manner);
    }
}

// A chained request takes its data from the target of the one before it, and so shows their order.
Region Runner::choose_source(Request &request, bool chained)
{
    const End &end = request.from;
    const bool reads = request.operation.is_read();

    if (!chained) {
        const Region source =
            memory_[reads ? end.peer->host : end.host].source(request.target.size);
        request.expected = source.data;
        return source;
    }

    const Request *last = end.posted.empty() ? nullptr : end.posted.back();
    if (!last || last->operation.fetches() == reads || last->target.size < request.target.size)
        throw Failure(Verdict::broken, "{} has nothing to be chained to", request.text());
    request.expected = last->expected;
    return last->target;
}

void Runner::prepare_atomic(Request &request, ibv_send_wr &wr, bool mismatch)
{
    End &end = request.from;
    const uint64_t operand = random_.next();

    if (!end.counter.data) {
        end.counter = memory_[end.peer->host].target(sizeof(uint64_t));
        end.counter_after_all = random_.next();
        // Nothing would zero it again once the peer has closed.
        if (!end.peer->closed)
            std::memcpy(end.counter.data, &end.counter_after_all, sizeof(uint64_t));
    }
    request.before = end.counter_after_all;
    request.expected = reinterpret_cast<const uint8_t *>(&request.before);
    wr.wr.atomic = {.remote_addr = end.counter.address(), .rkey = end.counter.mr->rkey};
    if (request.operation.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        wr.wr.atomic.compare_add = operand;
        request.after = request.before + operand;
    } else {
        wr.wr.atomic.compare_add = request.before + mismatch;
        wr.wr.atomic.swap = operand;
        request.after = mismatch ? request.before : operand;
    }
    end.counter_after_all = request.after;
}

void Runner::post(Slot &slot, const Operation &operation, uint32_t size, const Manner &manner)
{
    End &end = *slot.end;
    End &peer = *end.peer;

    // A script that allows an error cannot know whether it has come.
    if (!end.is_up())
        return;

    const Region target = memory_[operation.fetches() ? end.host : peer.host].target(size);
    Request &request = requests_.emplace_back(
        Request{requests_.size() + 1, operation, end, !manner.unsignaled, target});
    ibv_send_wr wr{.wr_id = request.id * 2, .num_sge = size > 0, .opcode = operation.opcode};
    ibv_send_wr *refused = nullptr;
    Region local = target;

    if (operation.is_atomic()) {
        prepare_atomic(request, wr, manner.mismatch);
    } else {
        Region remote = choose_source(request, manner.chained);
        if (!operation.is_read())
            std::swap(local, remote);
        wr.wr.rdma = {remote.address(), remote.mr->rkey ^ static_cast<uint32_t>(manner.bad_key)};
    }
    ibv_sge piece{local.address(), size, local.mr->lkey};
    wr.sg_list = &piece;
    wr.imm_data = request.immediate();
    wr.send_flags =
        (manner.fence ? IBV_SEND_FENCE : 0) | (request.signaled ? IBV_SEND_SIGNALED : 0);

    if (operation.takes_receive) {
        peer.receives.push_back(&request);
        // Receives are taken in order, so those behind a late one are late as well.
        if (peer.unposted++ == 0 && !manner.late)
            post_receives(peer);
    }
    end.posted.push_back(&request);
    end.outstanding.push_back(&request);
    if (const int error = ibv_post_send(slot.qp.get(), &wr, &refused))
        throw Failure(Verdict::failed, "posting {}: {}", request.text(), std::strerror(error));
}

void Runner::post_receives(End &end)
{
    for (; end.unposted > 0 && end.is_up(); end.unposted--) {
        const Request &request = *end.receives[end.receives.size() - end.unposted];
        const Region &target = request.target;
        ibv_sge piece{target.address(), target.size, target.mr->lkey};
        ibv_recv_wr wr{.wr_id = request.id * 2 + 1,
                       .sg_list = &piece,
                       .num_sge = target.size > 0 && !request.operation.is_write()};
        ibv_recv_wr *refused = nullptr;

        need_zero(ibv_post_recv(qps_.at(&end), &wr, &refused), "ibv_post_recv");
    }
}

void Runner::receive(Statement &statement)
{
    for (const Name &name : statement.names)
        post_receives(*connected(name).end);
}

void Runner::allow(Statement &statement)
{
    const auto errors = named_errors(statement);
    const bool stall = statement.flag("stall");

    for (const Name &name : statement.names) {
        End &end = *connected(name).end;
        end.allowed.insert(errors.begin(), errors.end());
        end.may_stall |= stall;
    }
}

void Runner::expect(Statement &statement)
{
    const auto errors = named_errors(statement);

    if (errors.size() != 1)
        throw Failure(Verdict::broken, "name one error");
    for (const Name &name : statement.names)
        connected(name).end->expected = *errors.begin();
}

bool Runner::take_completions()
{
    bool any = false;

    for (const Host &host : hosts_) {
        ibv_wc completion{};
        int count = 0;

        while ((count = ibv_poll_cq(host.cq.get(), 1, &completion)) > 0) {
            const uint64_t id = completion.wr_id / 2;
            if (id == 0 || id > requests_.size())
                throw Failure(Verdict::wrong, "a completion ('{}') for work that was never posted",
                              ibv_wc_status_str(completion.status));

            const Request &request = requests_[id - 1];
            if (completion.wr_id % 2 == 0)
                request.from.sent(request, completion);
            else
                request.from.peer->received(request, completion);
            any = true;
        }
        need(count == 0, "ibv_poll_cq");
    }
    return any;
}

void Runner::sleep_on_events(Clock::duration longest)
{
    const auto ns = std::max<int64_t>(longest / std::chrono::nanoseconds(1), 0);
    const timespec limit{ns / 1000000000, ns % 1000000000};
    pollfd channels[] = {{hosts_[0].channel->fd, POLLIN}, {hosts_[1].channel->fd, POLLIN}};

    need(ppoll(channels, 2, &limit, nullptr) >= 0, "ppoll");
    for (size_t host = 0; host < hosts_.size(); host++) {
        if (channels[host].revents != 0)
            hosts_[host].rearm();
    }
}

void Runner::wait(Statement &statement)
{
    std::vector<const End *> all, busy;
    auto last_progress = Clock::now();
    size_t placed = 0;

    for (const Name &name : statement.names)
        all.push_back(connected(name).end);
    for (const auto &[name, slot] : slots_) {
        if (statement.names.empty() && slot.end)
            all.push_back(slot.end);
    }
    for (;;) {
        if (take_completions())
            last_progress = Clock::now();
        // Looking at every QP after each completion would take longer than the traffic.
        while (!busy.empty() && !busy.back()->awaited())
            busy.pop_back();
        if (busy.empty()) {
            std::ranges::copy_if(all, std::back_inserter(busy), &End::awaited);
            std::ranges::partition(busy, &End::may_stall);
        }
        if (busy.empty())
            break;

        const End &end = *busy.back();
        const auto left =
            last_progress + (end.may_stall ? short_patience : patience_) - Clock::now();
        if (left.count() > 0)
            sleep_on_events(left);
        else if (end.may_stall)
            break;
        else if (std::exchange(placed, end.bytes_placed()) != end.bytes_placed())
            last_progress = Clock::now();
        else
            throw Failure(Verdict::hung, "{} does not complete at {}", end.awaited()->text(),
                          end.name);
    }
    for (const End *end : all) {
        if (end->expected)
            throw Failure(Verdict::wrong, "{} succeeded, where '{}' was due", end->name,
                          ibv_wc_status_str(*end->expected));
    }
}

void Runner::midway(Statement &statement)
{
    const auto deadline = Clock::now() + patience_;

    for (const Name &name : statement.names) {
        const End &end = *connected(name).end;
        // Part of a message raises no event, so its target is looked at between sleeps.
        while (!end.outstanding.empty() && !end.outstanding.front()->has_begun()) {
            if (Clock::now() > deadline)
                throw Failure(Verdict::hung, "{} does not begin", end.outstanding.front()->text());
            std::this_thread::sleep_for(midway_step);
            take_completions();
        }
    }
    pending(statement);
}

void Runner::pending(Statement &statement)
{
    take_completions();
    for (const Name &name : statement.names) {
        if (connected(name).end->outstanding.empty())
            throw Failure(Verdict::broken, "{} has no work outstanding", name.text());
    }
}

void Runner::query(Statement &statement)
{
    for (const Name &name : statement.names) {
        const Slot &slot = connected(name);
        const ibv_qp_state state = slot.qp.query();
        if (slot.end->is_up() && slot.end->outstanding.empty() && state != IBV_QPS_RTS)
            throw Failure(Verdict::failed, "{} has left RTS by itself", name.text());
    }
}

void Runner::reserve(Statement &statement)
{
    const uint64_t largest = statement.number();

    for (Memory &memory : memory_)
        memory.reserve(statement.number(), largest);
}

void Runner::outage(Statement &statement)
{
    const bool only_a = statement.flag("from-a"), only_b = statement.flag("from-b");

    if (!only_b)
        router_.forward_from(0, statement.verb == "light");
    if (!only_a)
        router_.forward_from(1, statement.verb == "light");
}
