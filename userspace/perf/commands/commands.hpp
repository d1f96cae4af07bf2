// SPDX-License-Identifier: GPL-2.0
// The subcommands. Each returns the exit status, and throws UsageError for a wrong command line.
#pragma once

#include "perf/commands/options.hpp"

namespace rxeflow::perf {

int server_command(Arguments arguments);
int client_command(Arguments arguments);
int workload_command(Arguments arguments);
int allreduce_command(Arguments arguments);
int reconnect_command(Arguments arguments);
int mesh_command(Arguments arguments);

} // namespace rxeflow::perf
