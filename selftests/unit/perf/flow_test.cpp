// SPDX-License-Identifier: GPL-2.0
// A requester and a responder joined by memcpy, with faults put in on purpose.
#include "perf/traffic/flow.hpp"
#include "perf/traffic/reduction.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

namespace rxeflow::perf {
namespace {

Spec verified(Op op, Transport transport = Transport::rc)
{
    return {.op = op,
            .transport = transport,
            .size = is_atomic(op) ? atomic_size : 3001,
            .depth = 4,
            .qps = 2,
            .rx_depth = 3,
            .verify = true,
            .seed = 7};
}

struct End {
    End(const Spec &spec, Side side) : space(spec, side), memory(space.local.total())
    {
        fill_pool(std::span(memory).first(space.local.pool_size()), spec.seed);
        space.memory = memory;
    }

    Workspace space;
    std::vector<std::byte> memory;
};

struct Link {
    explicit Link(const Spec &spec)
        : client(spec, Side::client), server(spec, Side::server), requester(client.space, 1, 0),
          responder(server.space, 1, 0)
    {
    }

    Request issue() { return requester.issue(client.space.spec.size, {}); }

    // Does to memory what the devices would.
    Arrival execute(const Request &request)
    {
        const std::uint64_t buffer = server.space.local.receive_buffer(1);
        std::byte *local = &client.memory.at(request.local);
        std::byte *remote = &server.memory.at(is_send(request.op) ? buffer : request.remote);
        if (fetches(request.op)) {
            std::memcpy(local, remote, request.length);
        } else {
            std::memcpy(remote, local, request.length);
        }
        if (is_atomic(request.op)) {
            std::uint64_t counter = 0;
            std::memcpy(&counter, remote, sizeof(counter));
            counter++;
            std::memcpy(remote, &counter, sizeof(counter));
        }
        return {request.op, request.length, request.immediate, buffer};
    }

    void deliver(const Arrival &arrival)
    {
        if (consumes_receive(arrival.op)) {
            responder.arrived(arrival);
        }
        requester.complete();
    }

    void transfer(int messages)
    {
        for (int message = 0; message < messages; message++) {
            deliver(execute(issue()));
        }
    }

    std::string verdict()
    {
        responder.finish(requester.tally());
        return requester.failed() ? requester.tally().fault.name : responder.tally().fault.name;
    }

    End client;
    End server;
    Requester requester;
    Responder responder;
};

TEST(PerfFlow, EveryByteOfEveryOperationIsVerified)
{
    for (std::size_t op = 0; op < op_names.size(); op++) {
        SCOPED_TRACE(op_names[op]);
        Link link(verified(static_cast<Op>(op)));
        link.transfer(50); // mix ends on a plain WRITE
        EXPECT_EQ(link.verdict(), "");
        EXPECT_GT(link.requester.tally().bytes, 0U);
        EXPECT_EQ(link.requester.tally().verified_bytes + link.responder.tally().verified_bytes,
                  link.requester.tally().bytes);
    }
}

TEST(PerfFlow, OneFlippedBitIsFoundAndLocated)
{
    // The first message of mix is a plain WRITE.
    for (const Op op : {Op::write, Op::send, Op::read, Op::mix}) {
        for (const std::size_t at : {0, 1500, 3000}) {
            Link link(verified(op));
            const Request request = link.issue();
            const Arrival arrival = link.execute(request);
            if (op == Op::read) {
                link.client.memory[request.local + at] ^= std::byte{1};
            } else {
                link.server.memory[(op == Op::send ? arrival.payload : request.remote) + at] ^=
                    std::byte{1};
            }
            link.deliver(arrival);

            EXPECT_EQ(link.verdict(), "data_mismatch");
            const Tally finder = op == Op::read ? link.requester.tally() : link.responder.tally();
            EXPECT_EQ(finder.fault.detail,
                      "message 0 is wrong from byte " + std::to_string(at) + " of 3001");
        }
    }
}

TEST(PerfFlow, AWriteThatLeavesItsSlotStaleIsFound)
{
    Link link(verified(Op::write));
    link.transfer(9);
    const Request request = link.issue();
    link.deliver({request.op, request.length, request.immediate});
    EXPECT_EQ(link.verdict(), "data_mismatch");
}

TEST(PerfFlow, SwappedPacketsAreFound)
{
    Link link(verified(Op::send));
    const Arrival arrival = link.execute(link.issue());
    std::byte *payload = &link.server.memory[arrival.payload];
    std::swap_ranges(payload, payload + 1024, payload + 1024);
    link.deliver(arrival);
    EXPECT_EQ(link.verdict(), "data_mismatch");
}

TEST(PerfFlow, ARepeatedMessageIsFound)
{
    for (const auto &[op, error] :
         {std::pair{Op::send, "data_mismatch"}, {Op::send_imm, "sequence_mismatch"}}) {
        Link link(verified(op));
        const Arrival arrival = link.execute(link.issue());
        link.deliver(arrival);
        link.responder.arrived(arrival);
        EXPECT_EQ(link.verdict(), error);
    }
}

TEST(PerfFlow, AMessageOfAnotherQpOrAnEarlierConnectionIsFound)
{
    for (const auto &[qp, generation] : {std::pair{0U, 0U}, {1U, 1U}}) {
        Link link(verified(Op::send));
        link.responder = Responder(link.server.space, qp, generation);
        link.transfer(1);
        EXPECT_EQ(link.verdict(), "data_mismatch");
    }
}

TEST(PerfFlow, ACompletionWithoutDeliveryIsFoundEvenAtABreak)
{
    for (const bool at_a_break : {false, true}) {
        Link link(verified(Op::write));
        link.transfer(3);
        link.issue();
        link.requester.complete();
        if (at_a_break) {
            link.issue();
        }
        EXPECT_TRUE(link.responder.expects_more(link.requester.tally()));
        EXPECT_EQ(link.verdict(), "count_mismatch");
    }
}

TEST(PerfFlow, ADeliveryWithoutCompletionIsFineAtABreak)
{
    Link link(verified(Op::write));
    link.responder.arrived(link.execute(link.issue()));
    EXPECT_EQ(link.verdict(), "");
}

TEST(PerfFlow, AnAtomicThatRunsTwiceIsFound)
{
    Link second_answer(verified(Op::fetch_add));
    const Request repeated = second_answer.issue();
    second_answer.execute(repeated);
    second_answer.deliver(second_answer.execute(repeated));
    EXPECT_EQ(second_answer.verdict(), "atomic_mismatch");

    Link only_the_counter_shows(verified(Op::fetch_add));
    const Request last = only_the_counter_shows.issue();
    only_the_counter_shows.deliver(only_the_counter_shows.execute(last));
    only_the_counter_shows.execute(last);
    EXPECT_EQ(only_the_counter_shows.verdict(), "atomic_mismatch");
}

TEST(PerfFlow, WritesThatRunAheadOfTheReceiverOverwriteNothingUnchecked)
{
    Link link(verified(Op::write));
    std::vector<Arrival> waiting;
    for (std::uint32_t write = 0; write <= link.server.space.spec.rx_depth; write++) {
        waiting.push_back(link.execute(link.issue()));
    }
    for (const Arrival &arrival : waiting) {
        link.deliver(arrival);
    }
    EXPECT_EQ(link.verdict(), "");
}

TEST(PerfFlow, UnreliableMessagesMayBeLostOrLateButNotRepeated)
{
    Link link(verified(Op::send, Transport::uc));
    const Request late = link.issue();
    link.issue(); // lost
    link.responder.arrived(link.execute(link.issue()));
    link.responder.arrived(link.execute(late));
    EXPECT_EQ(link.verdict(), "");
    EXPECT_EQ(link.responder.tally().verified_bytes, 2 * 3001U);

    link.responder.arrived(link.execute(late));
    EXPECT_EQ(link.verdict(), "duplicate");
}

TEST(PerfPattern, NoOffsetRepeatsWithinAPeriod)
{
    const Pattern pattern({0, Side::client, 0});
    std::vector<bool> used(pattern_period);
    for (std::uint32_t message = 0; message < pattern_period; message++) {
        ASSERT_FALSE(used.at(pattern.offset(message)));
        used[pattern.offset(message)] = true;
    }
}

// Runs a ring in lock step, and counts the ranks whose sums are wrong.
int wrong_ranks(std::uint32_t ranks, std::size_t elements, std::optional<std::uint32_t> lost_step)
{
    std::vector<std::vector<std::uint32_t>> vectors(ranks, std::vector<std::uint32_t>(elements));
    std::vector<Reduction> ring;
    for (std::uint32_t rank = 0; rank < ranks; rank++) {
        ring.emplace_back(vectors[rank], rank, ranks).fill(3);
    }
    for (std::uint32_t step = 0; step < ring[0].steps(); step++) {
        for (std::uint32_t rank = step == lost_step ? 1 : 0; rank < ranks; rank++) {
            ring[(rank + 1) % ranks].absorb(step, ring[rank].outgoing(step));
        }
    }
    int wrong = 0;
    for (const Reduction &rank : ring) {
        wrong += rank.check(3) ? 1 : 0;
    }
    return wrong;
}

TEST(PerfReduction, EveryRankEndsWithTheSum)
{
    EXPECT_EQ(wrong_ranks(2, 10, std::nullopt), 0);
    EXPECT_EQ(wrong_ranks(5, 1003, std::nullopt), 0);
    EXPECT_EQ(wrong_ranks(8, 3, std::nullopt), 0);
}

TEST(PerfReduction, EveryStepMatters)
{
    for (std::uint32_t step = 0; step < 8; step++) {
        EXPECT_GT(wrong_ranks(5, 1003, step), 0) << step;
    }
}

} // namespace
} // namespace rxeflow::perf
