// SPDX-License-Identifier: GPL-2.0
#include "perf/session/network.hpp"

#include <algorithm>
#include <random>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

constexpr Nanos default_timeout = 10s;
// A flow is not called stalled while it may be moving at 8 Mbit/s.
constexpr Nanos patience_per_mib = 1s;

std::uint64_t random_number()
{
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>()(source);
}

} // namespace

Nanos Network::peer_timeout() const
{
    return timeout.value_or(default_timeout);
}

Nanos Network::stall_timeout(std::uint64_t bytes) const
{
    const auto mibs = static_cast<Nanos::rep>(bytes >> 20);
    return timeout.value_or(std::min(default_timeout + patience_per_mib * mibs, max_time));
}

std::uint32_t random_psn()
{
    return static_cast<std::uint32_t>(random_number() & max_psn);
}

void complete_spec(Spec &spec, const Network &network)
{
    if (is_atomic(spec.op)) {
        spec.size = atomic_size;
    }
    spec.seed = random_number();
    spec.stall_timeout =
        network.stall_timeout(std::uint64_t{spec.size} * std::min(spec.qps, max_qps));
    validate(spec);
}

} // namespace rxeflow::perf
