// SPDX-License-Identifier: GPL-2.0
// What carries the traffic. Every full packet is as large on the wire, whichever it is.
#pragma once

#include <memory>
#include <string>

#include "network.hpp"

namespace simulate {

// How one message has fared.
struct Progress {
    std::function<u64()> delivered; // packets, in order
    std::function<std::optional<u64>()> finished_at;
};

class Transport {
public:
    Transport() = default;
    Transport(const Transport &) = delete;
    Transport &operator=(const Transport &) = delete;
    virtual ~Transport() = default;

    // On a connection of its own, which has been set up by the time `start`.
    virtual Progress send(u32 from, u32 to, u64 start, u64 packets) = 0;
};

std::unique_ptr<Transport> make_rxeflow(Network &network, const rxf_cc_ops &ops,
                                        const sim::PortState &settings, bool trim);
// `algorithm` is ns-3's name for it.
std::unique_ptr<Transport> make_tcp(Network &network, const std::string &algorithm);

} // namespace simulate
