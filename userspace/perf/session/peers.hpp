// SPDX-License-Identifier: GPL-2.0
// Whom a server deals with. It sends only to a client's own address and to the hosts that its
// operator listed, so no client can aim it at a third party, nor have it look up a name.
#pragma once

#include "perf/net/channel.hpp"
#include "perf/session/network.hpp"

#include <atomic>

namespace rxeflow::perf {

// Shared by the connections' threads. Refusals are thrown.
class Peers {
public:
    // With no hosts, every client is served and no survey is made.
    explicit Peers(const std::vector<std::string> &hosts);

    void admit(const Address &client) const;
    // Checks where the QPs of `client` are said to be.
    void admit(const Address &client, const Contact &contact) const;
    // Probes from the address that the client connected to, and sends it the findings.
    void answer(const Survey &survey, Channel &channel, const Network &network);

private:
    [[nodiscard]] const Address *find(const Gid &gid) const;
    [[nodiscard]] Findings probe_targets(const Survey &survey, const Address &from,
                                         const Network &network) const;

    std::vector<Address> addresses_;
    std::atomic<unsigned> surveys_ = 0;
};

} // namespace rxeflow::perf
