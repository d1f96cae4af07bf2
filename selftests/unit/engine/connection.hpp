// SPDX-License-Identifier: GPL-2.0
// Two RC QPs with drawn work both ways, on a network that loses, repeats and reorders packets.
// Whatever is wrong throws.
#pragma once

#include <functional>

#include "qp.hpp"

namespace engine {

// Gives a number from 0 to `most`.
using Choose = std::function<u32(u32 most)>;

class Connection {
public:
    explicit Connection(Choose choose);

    void post();
    // One drawn event, good or bad.
    void step();
    // Carries everything without a fault, and checks all memory. Returns the timeouts it took.
    unsigned finish();

private:
    struct End {
        End(u32 first_psn, u32 mtu, u8 depth);

        rxn_qp qp;
        Bytes expected;
        std::deque<Packet> outbound;
        std::deque<std::vector<rxn_sge>> late_receives;
        std::vector<u32> receive_lengths;
        u64 counter = 0; // what the peer's atomics leave at address 0
        u32 used = sizeof(u64);
    };

    std::vector<rxn_sge> allocate(End &end, u32 len);
    void post_transfer(End &from, End &to, rxn_work work, u32 len);
    void post_atomic(End &from, End &to);
    static bool transmit(End &end, u32 count);
    static bool carry(End &from, End &to, u32 count);
    static void time_out(End &end, bool probe);
    static void check(const End &end);

    Choose choose_;
    std::deque<End> ends_;
};

} // namespace engine
