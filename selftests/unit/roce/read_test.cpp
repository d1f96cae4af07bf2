// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <utility>
#include <vector>

extern "C" {
#include "rxe_flow/roce/read.h"
}

namespace {

constexpr u32 read_mtu = 1024;
// Every test starts 100 PSNs before a cut, and 356 before the wrap.
constexpr u32 first_psn = RXF_PSN_MASK + 1 - 356;

// From one offset up to another.
using Span = std::pair<u32, u32>;
using Spans = std::vector<Span>;

// The splitter, with the glue's part played as simply as it can be.
class Reads : public testing::Test {
protected:
    void TearDown() override { rxf_reads_forget(&state); }

    // Returns the requests that may leave now.
    Spans release()
    {
        Spans left;
        while (!waiting.empty()) {
            auto &[from, to] = waiting.front();
            const rxf_roce request{.psn = rxf_psn_add(first_psn, from),
                                   .read_bytes = (to - from) * read_mtu,
                                   .opcode = RXF_OP_READ_REQUEST};
            const int psns = rxf_reads_admit(&state, &request, &terms);
            if (psns < 0)
                break;
            left.emplace_back(from, psns > 0 ? from + static_cast<u32>(psns) : to);
            from = left.back().second;
            if (from == to)
                waiting.pop_front();
        }
        return left;
    }

    Spans read(u32 from, u32 to)
    {
        waiting.emplace_back(from, to);
        return release();
    }

    Spans retry(u32 from, u32 to)
    {
        waiting.clear();
        rxf_reads_rewind(&state, rxf_psn_add(first_psn, from));
        return read(from, to);
    }

    void hear(u32 offset, bool last)
    {
        const rxf_roce response{.psn = rxf_psn_add(first_psn, offset),
                                .opcode =
                                    static_cast<u8>(last ? RXF_OP_READ_LAST : RXF_OP_READ_MIDDLE),
                                .kind = RXF_ROCE_RESULT};
        rxf_reads_hear(&state, &response);
    }

    Spans answer(u32 from, u32 to)
    {
        for (u32 offset = from; offset < to; offset++)
            hear(offset, offset + 1 == to);
        return release();
    }

    rxf_reads state{};
    rxf_read_terms terms{.mtu = read_mtu, .depth = 16};
    std::deque<Span> waiting;
};

TEST_F(Reads, ALargeOneKeepsThreePiecesOutstanding)
{
    EXPECT_EQ(read(0, 1000), (Spans{{0, 100}, {100, 356}, {356, 612}}));
    EXPECT_EQ(answer(0, 100), (Spans{{612, 868}}));
    EXPECT_EQ(answer(100, 356), (Spans{{868, 1000}}));
    answer(356, 612);
    EXPECT_TRUE(rxf_reads_open(&state));
    answer(612, 868);
    EXPECT_FALSE(rxf_reads_open(&state));
}

TEST_F(Reads, OnlyALaterRequestsResponseOvertakes)
{
    u32 due_psn = 0;
    const auto overtakes = [&](rxf_roce_kind kind, u32 offset) {
        const rxf_roce response{.psn = rxf_psn_add(first_psn, offset),
                                .kind = static_cast<u8>(kind)};
        return rxf_reads_overtaken(&state, &response, &due_psn);
    };

    EXPECT_FALSE(overtakes(RXF_ROCE_ACK, 9));
    read(1, 5);
    read(6, 8);
    hear(1, false);
    EXPECT_FALSE(overtakes(RXF_ROCE_ACK, 0));
    EXPECT_FALSE(overtakes(RXF_ROCE_RESULT, 4));
    EXPECT_TRUE(overtakes(RXF_ROCE_ACK, 5));
    EXPECT_TRUE(overtakes(RXF_ROCE_RESULT, 6));
    EXPECT_EQ(due_psn, rxf_psn_add(first_psn, 2));
}

TEST_F(Reads, ASmallOneIsNotCutNorIsItsRetry)
{
    EXPECT_EQ(read(0, 256), (Spans{{0, 256}}));
    EXPECT_EQ(retry(50, 256), (Spans{{50, 256}}));
}

TEST_F(Reads, TheShortRestOfALargeOneIsCutAsBefore)
{
    read(0, 400);
    EXPECT_EQ(retry(350, 400), (Spans{{350, 356}, {356, 400}}));
}

TEST_F(Reads, AGapHoldsBackLaterPieces)
{
    read(0, 2000);
    hear(0, false);
    EXPECT_EQ(answer(2, 100), Spans{});
    EXPECT_EQ(answer(100, 356), Spans{});
    EXPECT_EQ(retry(1, 2000), (Spans{{1, 100}, {100, 356}, {356, 612}}));
}

TEST_F(Reads, EarlierAndLaterRequestsCountAgainstTheDepth)
{
    terms.depth = 2;
    read(0, 10);
    EXPECT_EQ(read(10, 400), (Spans{{10, 100}}));
    EXPECT_EQ(answer(0, 10), (Spans{{100, 356}}));
    EXPECT_EQ(answer(10, 100), (Spans{{356, 400}}));
    EXPECT_EQ(read(400, 401), Spans{});
    EXPECT_EQ(answer(100, 356), (Spans{{400, 401}}));
}

TEST_F(Reads, WithRoomForOneThePiecesAreLonger)
{
    terms.depth = 1;
    EXPECT_EQ(read(0, 1000), (Spans{{0, 356}}));
    EXPECT_EQ(answer(0, 356), (Spans{{356, 868}}));
}

TEST_F(Reads, OneThatLeftWholeIsNeverCut)
{
    terms.mtu = 0;
    EXPECT_EQ(read(0, 1000), (Spans{{0, 1000}}));
    terms.mtu = read_mtu;
    EXPECT_EQ(retry(10, 1000), (Spans{{10, 1000}}));
}

TEST_F(Reads, AnInheritedQpIsTrustedOnlyPastItsWindow)
{
    terms.inherited = true;
    EXPECT_EQ(read(0, 1000), (Spans{{0, 1000}}));
    answer(0, 1000);
    EXPECT_EQ(read(1000, 1300), (Spans{{1000, 1124}, {1124, 1300}}));
}

TEST_F(Reads, LeavingRepeatsOldCutsAndThenAsksForTheRestWhole)
{
    read(0, 2000);
    terms.leaving = true;
    EXPECT_EQ(answer(0, 100), Spans{});
    EXPECT_EQ(retry(120, 2000), (Spans{{120, 356}, {356, 612}}));
    EXPECT_EQ(answer(120, 356), Spans{});
    EXPECT_EQ(answer(356, 612), (Spans{{612, 2000}}));
    EXPECT_FALSE(rxf_reads_open(&state));
    EXPECT_EQ(retry(700, 2000), (Spans{{700, 2000}}));
}

// A responder as rxe is: it repeats only part of one of the last few requests that it executed.
class Remote {
public:
    explicit Remote(u32 depth) : depth_(depth) {}

    // Returns whether it answers. A retry that it has no answer to would hang the QP.
    bool serve(Span request)
    {
        if (request.first > expected_)
            return false;
        if (request.first < expected_) {
            EXPECT_TRUE(std::ranges::any_of(remembered_,
                                            [&](Span old) {
                                                return old.first <= request.first &&
                                                       old.second == request.second;
                                            }))
                << request.first << " to " << request.second;
            return true;
        }
        remembered_.push_back(request);
        if (remembered_.size() > depth_)
            remembered_.pop_front();
        expected_ = request.second;
        return true;
    }

private:
    u32 depth_;
    u32 expected_ = 0;
    std::deque<Span> remembered_;
};

class LossyReads : public Reads, public testing::WithParamInterface<u32> {
protected:
    // Issues what rxe's PSN window and read depth allow.
    void issue()
    {
        while (issued < ends.size() && issued - completed < terms.depth && next <= received + 128) {
            waiting.emplace_back(next, ends[issued]);
            next = ends[issued++];
        }
        for (const Span &request : release())
            if (random() % 20 != 0)
                wire.push_back(request);
    }

    void deliver(Span request)
    {
        for (u32 offset = request.first; offset < request.second; offset++) {
            if (random() % 500 == 0)
                continue;
            hear(offset, offset + 1 == request.second);
            if (offset == received) {
                received++;
                completed += received == ends[completed] ? 1 : 0;
            }
            issue();
        }
    }

    void time_out()
    {
        waiting.clear();
        rxf_reads_rewind(&state, rxf_psn_add(first_psn, received));
        issued = completed;
        next = received;
        issue();
    }

    std::mt19937 random{GetParam()};
    std::vector<u32> ends;
    std::deque<Span> wire;
    size_t issued = 0;
    size_t completed = 0;
    u32 next = 0;
    u32 received = 0;
};

TEST_P(LossyReads, EveryRetryIsOneThatTheResponderRemembers)
{
    constexpr std::array<u32, 4> largest{4, 100, 400, 3000};

    terms.depth = GetParam();
    Remote responder(terms.depth);
    for (u32 end = 0; ends.size() < 300; ends.push_back(end))
        end += 1 + static_cast<u32>(random() % largest.at(random() % largest.size()));

    for (int step = 0; completed < ends.size() && !HasFailure(); step++) {
        ASSERT_LT(step, 100000);
        if (wire.empty()) {
            time_out();
            continue;
        }
        const Span request = wire.front();
        wire.pop_front();
        ASSERT_LE(request.second - request.first, 2 * RXF_READ_PIECE_PSNS);
        if (responder.serve(request))
            deliver(request);
    }
}

INSTANTIATE_TEST_SUITE_P(Depths, LossyReads, testing::Values(1, 2, 4, 16));

TEST(ReadRequest, NarrowingMovesPsnAndAddressTogether)
{
    std::array<u8, RXF_BTH_LEN + RXF_RETH_LEN + RXF_ICRC_LEN> packet{RXF_OP_READ_REQUEST};
    u8 *reth = &packet[RXF_BTH_LEN];
    rxf_roce roce{};

    put_unaligned_be24(RXF_PSN_MASK, &packet[RXF_BTH_PSN]);
    put_unaligned_be64(0xfffffc00, reth);
    rxf_read_narrow(packet.data(), read_mtu, 3, 5000);

    ASSERT_EQ(rxf_roce_parse(&roce, packet.data(), packet.size()), 0);
    EXPECT_EQ(roce.psn, 2U);
    EXPECT_EQ(roce.read_bytes, 5000U);
    EXPECT_EQ(get_unaligned_be64(reth), 0x100000800U);
}

} // namespace
