// SPDX-License-Identifier: GPL-2.0
// Standard mode's meter, while the peer answers with any PSN and the requester goes back at will.
#include "target.hpp"

#include <algorithm>

extern "C" {
#include "rxe_flow/proto/header.h"
#include "rxe_flow/recovery/meter.h"
}

namespace {

class MeterTrial {
public:
    explicit MeterTrial(Script &script) : script_(script), first_psn_(script.around(0)) {}

    void step()
    {
        now_ += script_.nanoseconds();
        const u64 event = script_.between(0, 7);
        if (event < 4 || fresh_ == 0) {
            send(script_.flag() ? 1 : script_.scaled(1, 512));
        } else if (event == 4) {
            next_ = acked_;
            rxf_meter_rewind(&meter_, psn(next_));
        } else {
            acknowledge(script_.around(script_.one_of({acked_, next_, fresh_})) & RXF_PSN_MASK);
        }
        REQUIRE(rxf_meter_inflight(&meter_) == inflight());
    }

private:
    [[nodiscard]] u32 psn(u32 offset) const { return rxf_psn_add(first_psn_, offset); }
    [[nodiscard]] u32 inflight() const { return next_ - std::min(acked_, next_); }

    // A resend covers nothing that was never sent.
    void send(u32 span)
    {
        if (next_ < fresh_)
            span = std::min(span, fresh_ - next_);
        rxf_meter_sent(&meter_, psn(next_), span, script_.flag(), now_);
        next_ += span;
        fresh_ = std::max(fresh_, next_);
    }

    void acknowledge(u32 offset)
    {
        const u32 before = inflight();
        const bool is_news = offset >= acked_ && offset < fresh_;
        if (is_news)
            acked_ = offset + 1;

        u32 rtt_ns = 0;
        REQUIRE(rxf_meter_acked(&meter_, psn(offset), &rtt_, &rtt_ns, now_) == before - inflight());
        REQUIRE(rtt_ns <= now_ && (is_news || rtt_ns == 0));
    }

    Script &script_;
    u32 first_psn_;
    u32 acked_ = 0; // these three count from first_psn_
    u32 next_ = 0;
    u32 fresh_ = 0;
    u64 now_ = 1;
    rxf_meter meter_{};
    rxf_metrics metrics_{};
    rxf_rtt rtt_{.metrics = &metrics_};
};

void fuzz_meter(std::string_view input)
{
    Script script(input);
    MeterTrial trial(script);
    while (script.more())
        trial.step();
}

const Target meter_target("meter", 5000, fuzz_meter);

} // namespace
