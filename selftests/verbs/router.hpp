// SPDX-License-Identifier: GPL-2.0
// The router between the two hosts. Starting tc or nft takes longer than the times that matter.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

class Router {
public:
    // The file of its network namespace, and its ports towards the two hosts.
    Router(const std::string &netns, const std::array<std::string, 2> &ports);
    Router(const Router &) = delete;
    Router &operator=(const Router &) = delete;
    ~Router();

    // Whether IPv4 packets from that host pass. The others are dropped without an ICMP error.
    void forward_from(size_t host, bool passes) const;
    // Waits until the packets that are queued now have left. Where later packets can overtake
    // them, only an empty queue shows that.
    void drain(bool until_empty) const;

private:
    struct Queue {
        uint32_t sent;
        uint32_t length;
    };

    // The root qdiscs, by the index of their interface.
    std::map<int, Queue> queues() const;

    int netlink_ = -1;
    std::array<int, 2> forwarding_{-1, -1};
};
