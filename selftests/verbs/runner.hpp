// SPDX-License-Identifier: GPL-2.0
// Carries out a script's statements on both hosts. "rxeflow-verbs help" lists them.
#pragma once

#include <array>
#include <chrono>
#include <map>

#include "model.hpp"
#include "queue_pair.hpp"
#include "router.hpp"
#include "statement.hpp"

class Runner {
public:
    Runner(const std::string &first, const std::string &second, const Router &router);

    void run(Statement &statement);
    // Destroys every QP, checks all memory, and says what was done.
    std::string finish();

private:
    using Clock = std::chrono::steady_clock;

    struct Slot {
        QueuePair qp;
        // Null while the QP is reset.
        End *end = nullptr;
    };

    struct Manner {
        bool fence, unsignaled, late, chained, mismatch, bad_key;
    };

    void connect(Statement &statement);
    void error(Statement &statement);
    void disconnect(Statement &statement);
    void receive(Statement &statement);
    void allow(Statement &statement);
    void expect(Statement &statement);
    void wait(Statement &statement);
    void midway(Statement &statement);
    void pending(Statement &statement);
    void query(Statement &statement);
    void reserve(Statement &statement);
    void outage(Statement &statement);

    void post_all(const Operation &operation, Statement &statement);
    void post(Slot &slot, const Operation &operation, uint32_t size, const Manner &manner);
    Region choose_source(Request &request, bool chained);
    void prepare_atomic(Request &request, ibv_send_wr &wr, bool mismatch);
    void post_receives(End &end);

    Slot &connected(const Name &name);
    void disconnect(const Name &name, bool destroy);
    // Checks the completions that have come. Returns whether there were any.
    bool take_completions();
    void sleep_on_events(Clock::duration longest);

    const Router &router_;
    std::array<Host, 2> hosts_;
    std::array<Memory, 2> memory_;
    std::deque<End> ends_;
    std::deque<Request> requests_;
    std::map<Name, Slot> slots_;
    std::map<const End *, ibv_qp *> qps_;
    Random random_{1};
    std::chrono::microseconds patience_ = std::chrono::seconds(5);
    Clock::time_point mark_ = Clock::now();
};
