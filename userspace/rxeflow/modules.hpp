// SPDX-License-Identifier: GPL-2.0
// Loading and unloading kernel modules.
#pragma once

#include <string>

namespace rxeflow {

bool module_loaded(const std::string &name);

// Does nothing if it is loaded. Loads its dependencies too, with the options in modprobe.d.
void load_module(const std::string &name);

// Returns whether it is gone. One that is in use stays.
bool unload_module(const std::string &name);

} // namespace rxeflow
