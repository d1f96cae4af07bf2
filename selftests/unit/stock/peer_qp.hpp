// SPDX-License-Identifier: GPL-2.0
// A model of an RC responder.
#pragma once

#include "local_qp.hpp"

namespace rc {

// rxe resumes a READ with a middle or last response, and a NIC with a first or only one. After an
// RNR NAK rxe also reports the gap that follows, and a NIC does not.
enum class Style { rxe, nic };

class PeerQp {
public:
    PeerQp(Style style, const rxf_requester_attr &attr, u32 first_psn);

    // Returns false if it is asked to repeat a result that it has forgotten.
    bool receive(const Request &request);

    std::deque<rxf_response> responses; // on their way
    u32 expected_psn;
    unsigned refusals = 0; // RNR NAKs to give before a receive is posted

private:
    struct Remembered {
        u32 first_psn;
        u32 oldest_psn; // rxe repeats nothing from before the start of its last repeat
        u32 end_psn;
    };

    void execute(const Request &request);
    bool repeat(const Request &request);
    void acknowledge(u32 psn, u8 syndrome);
    void send_result(const Request &request, bool starts);

    Style style_;
    rxf_requester_attr attr_;
    std::deque<Remembered> remembered_;
    bool gap_reported_ = false;
};

} // namespace rc
