// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "perf/traffic/spec.hpp"
#include "perf/verbs/device.hpp"

#include <optional>

namespace rxeflow::perf {

// What every command needs to reach its peers.
struct Network {
    std::uint16_t port = 18515;
    DeviceChoice device;
    std::optional<Nanos> timeout;

    [[nodiscard]] Nanos peer_timeout() const;
    // For flows that may each have to wait while `bytes` cross the path.
    [[nodiscard]] Nanos stall_timeout(std::uint64_t bytes) const;
};

std::uint32_t random_psn();
// Fills in the seed and the stall timeout, and validates.
void complete_spec(Spec &spec, const Network &network);

} // namespace rxeflow::perf
