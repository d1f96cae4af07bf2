// SPDX-License-Identifier: GPL-2.0
#include "host.hpp"

#include <arpa/inet.h>

#include "failure.hpp"

namespace {

constexpr int cq_entries = 4095;
constexpr int gids_searched = 8;

ibv_gid gid_of(const std::string &address)
{
    const std::string text = address.find(':') == std::string::npos ? "::ffff:" + address : address;
    ibv_gid gid{};

    if (inet_pton(AF_INET6, text.c_str(), gid.raw) != 1)
        throw Failure(Verdict::broken, "'{}' is not an IP address", address);
    return gid;
}

int find_gid(ibv_context *context, const ibv_gid &wanted)
{
    for (int index = 0; index < gids_searched; index++) {
        ibv_gid gid{};
        if (ibv_query_gid(context, 1, index, &gid) == 0 &&
            std::memcmp(gid.raw, wanted.raw, sizeof(gid.raw)) == 0)
            return index;
    }
    return -1;
}

} // namespace

Host::Host(const std::string &address) : gid(gid_of(address)), gid_index(-1)
{
    const std::unique_ptr<ibv_device *, void (*)(ibv_device **)> devices(
        ibv_get_device_list(nullptr), ibv_free_device_list);

    need(devices != nullptr, "ibv_get_device_list");
    for (ibv_device **device = devices.get(); *device && gid_index < 0; device++) {
        context.reset(ibv_open_device(*device));
        if (context)
            gid_index = find_gid(context.get(), gid);
    }
    if (gid_index < 0)
        throw Failure(Verdict::broken, "no RDMA device has the address {}", address);

    pd.reset(ibv_alloc_pd(context.get()));
    need(pd != nullptr, "ibv_alloc_pd");
    channel.reset(ibv_create_comp_channel(context.get()));
    need(channel != nullptr, "ibv_create_comp_channel");
    cq.reset(ibv_create_cq(context.get(), cq_entries, nullptr, channel.get(), 0));
    need(cq != nullptr, "ibv_create_cq");
    need_zero(ibv_req_notify_cq(cq.get(), 0), "ibv_req_notify_cq");
}

void Host::rearm() const
{
    ibv_cq *notified = nullptr;
    void *unused = nullptr;

    need(ibv_get_cq_event(channel.get(), &notified, &unused) == 0, "ibv_get_cq_event");
    ibv_ack_cq_events(notified, 1);
    need_zero(ibv_req_notify_cq(notified, 0), "ibv_req_notify_cq");
}
