// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <cstdint>
#include <string>

// A script with one right outcome, headed by the network to run it on: the comments "# family",
// "# mode" and "# netem".
std::string draw_script(uint64_t seed);
