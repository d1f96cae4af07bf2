// SPDX-License-Identifier: GPL-2.0
// One host's RDMA device, with the one completion queue that all of its QPs share.
#pragma once

#include <memory>
#include <string>

#include <infiniband/verbs.h>

template <typename T> using Owned = std::unique_ptr<T, int (*)(T *)>;

struct Host {
    // Opens the device that has this IPv4 or IPv6 address.
    explicit Host(const std::string &address);

    // Takes the event that made the channel readable, and asks for the next.
    void rearm() const;

    ibv_gid gid{};
    int gid_index = 0;
    Owned<ibv_context> context{nullptr, ibv_close_device};
    Owned<ibv_pd> pd{nullptr, ibv_dealloc_pd};
    Owned<ibv_comp_channel> channel{nullptr, ibv_destroy_comp_channel};
    Owned<ibv_cq> cq{nullptr, ibv_destroy_cq};
};
