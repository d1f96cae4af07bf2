// SPDX-License-Identifier: GPL-2.0
#include "router.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "failure.hpp"

namespace {

constexpr std::chrono::microseconds drain_step{200};
constexpr std::chrono::seconds drain_limit{30};

} // namespace

Router::Router(const std::string &netns, const std::array<std::string, 2> &ports)
{
    const int home = open("/proc/self/ns/net", O_RDONLY);
    const int router = open(netns.c_str(), O_RDONLY);

    need(home >= 0 && router >= 0, "opening a network namespace");
    need(setns(router, CLONE_NEWNET) == 0, "setns");
    netlink_ = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    need(netlink_ >= 0, "socket");
    for (size_t host = 0; host < ports.size(); host++) {
        const std::string path = "/proc/sys/net/ipv4/conf/" + ports[host] + "/forwarding";
        forwarding_[host] = open(path.c_str(), O_WRONLY);
        need(forwarding_[host] >= 0, path.c_str());
    }
    need(setns(home, CLONE_NEWNET) == 0, "setns");
    close(home);
    close(router);
}

Router::~Router()
{
    for (const int file : forwarding_) {
        // A script that fails during an outage must not leave the path dark for the next one.
        if (pwrite(file, "1", 1, 0) != 1)
            std::perror("restoring the router");
        close(file);
    }
    close(netlink_);
}

void Router::forward_from(size_t host, bool passes) const
{
    need(pwrite(forwarding_.at(host), passes ? "1" : "0", 1, 0) == 1, "setting forwarding");
}

std::map<int, Router::Queue> Router::queues() const
{
    struct {
        nlmsghdr header;
        tcmsg body;
    } request{{sizeof(request), RTM_GETQDISC, NLM_F_REQUEST | NLM_F_DUMP}, {}};
    alignas(nlmsghdr) char buffer[8192];
    std::map<int, Queue> found;

    need(send(netlink_, &request, sizeof(request), 0) > 0, "asking for the qdiscs");
    for (;;) {
        ssize_t left = recv(netlink_, buffer, sizeof(buffer), 0);
        need(left > 0, "reading the qdiscs");
        for (auto *message = reinterpret_cast<nlmsghdr *>(buffer); NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left)) {
            if (message->nlmsg_type == NLMSG_DONE)
                return found;
            if (message->nlmsg_type != RTM_NEWQDISC)
                throw Failure(Verdict::broken, "the router does not list its qdiscs");

            auto *qdisc = static_cast<tcmsg *>(NLMSG_DATA(message));
            auto rest = static_cast<int>(TCA_PAYLOAD(message));
            for (rtattr *item = TCA_RTA(qdisc); RTA_OK(item, rest); item = RTA_NEXT(item, rest)) {
                if (item->rta_type != TCA_STATS || qdisc->tcm_parent != TC_H_ROOT)
                    continue;
                tc_stats stats{};
                std::memcpy(&stats, RTA_DATA(item), sizeof(stats));
                found[qdisc->tcm_ifindex] = {stats.packets, stats.qlen};
            }
        }
    }
}

void Router::drain(bool until_empty) const
{
    const auto deadline = std::chrono::steady_clock::now() + drain_limit;
    auto waiting = queues();

    std::erase_if(waiting, [](const auto &port) { return port.second.length == 0; });
    while (!waiting.empty()) {
        const auto now = queues();
        std::erase_if(waiting, [&](const auto &port) {
            const Queue &queue = now.at(port.first);
            return queue.length == 0 ||
                   (!until_empty && queue.sent - port.second.sent >= port.second.length);
        });
        if (std::chrono::steady_clock::now() > deadline)
            throw Failure(Verdict::hung, "the router's queues never empty");
        // Also after the last look, because a packet that has left has yet to reach its QP.
        std::this_thread::sleep_for(drain_step);
    }
}
