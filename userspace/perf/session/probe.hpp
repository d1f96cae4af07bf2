// SPDX-License-Identifier: GPL-2.0
// Probing one pair of hosts: SENDs that the target's server answers, one at a time.
#pragma once

#include "perf/session/network.hpp"

namespace rxeflow::perf {

// What goes wrong is part of the finding. `probing` must be valid.
Finding probe(const Address &from, const Address &to, const Probing &probing, Network network);

// The longest that probe() takes.
Nanos probe_time_limit(const Probing &probing);

} // namespace rxeflow::perf
