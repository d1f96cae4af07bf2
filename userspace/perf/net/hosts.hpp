// SPDX-License-Identifier: GPL-2.0
// Lists of hosts, as `mesh` and `server --peers` take them. Both functions throw UsageError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rxeflow::perf {

// Each probes a server over a connection of its own, and a server takes twice as many.
constexpr std::size_t max_hosts = 256;
constexpr std::size_t max_host_name = 255;

// Distinct names in printable ASCII, between commas or white space. "#" starts a comment.
std::vector<std::string> parse_hosts(std::string_view text);

// The list itself, or "@" and the name of a file that has it.
std::vector<std::string> read_hosts(std::string_view argument);

} // namespace rxeflow::perf
