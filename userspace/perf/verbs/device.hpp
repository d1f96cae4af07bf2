// SPDX-License-Identifier: GPL-2.0
// An RDMA device's port, and the resources that QPs on it share.
#pragma once

#include "perf/net/address.hpp"
#include "perf/net/descriptor.hpp"

#include <infiniband/verbs.h>

#include <memory>
#include <optional>
#include <vector>

namespace rxeflow::perf {

struct VerbsDeleter {
    void operator()(ibv_device **list) const { ibv_free_device_list(list); }
    void operator()(ibv_context *context) const { ibv_close_device(context); }
    void operator()(ibv_pd *pd) const { ibv_dealloc_pd(pd); }
    void operator()(ibv_mr *mr) const { ibv_dereg_mr(mr); }
    void operator()(ibv_comp_channel *channel) const { ibv_destroy_comp_channel(channel); }
    void operator()(ibv_cq *cq) const { ibv_destroy_cq(cq); }
    void operator()(ibv_srq *srq) const { ibv_destroy_srq(srq); }
    void operator()(ibv_qp *qp) const { ibv_destroy_qp(qp); }
    void operator()(ibv_ah *ah) const { ibv_destroy_ah(ah); }
};

template <typename T> using Owned = std::unique_ptr<T, VerbsDeleter>;

// Takes what a verb created, and throws `what` with errno if that is nothing.
template <typename T> Owned<T> own(T *created, const char *what)
{
    if (created == nullptr) {
        throw_errno(what);
    }
    return Owned<T>(created);
}

// For verbs that return an errno value.
inline void check(int error, const char *what)
{
    if (error != 0) {
        throw_errno(what, error);
    }
}

// What the user said about the device. The local address decides the rest.
struct DeviceChoice {
    std::string name;
    std::optional<std::uint32_t> gid_index;
};

class Device {
public:
    Device(const Address &local, const DeviceChoice &choice);

    // Whether some device has this address.
    static bool has(const Address &address);

    [[nodiscard]] ibv_context *context() const { return context_.get(); }
    [[nodiscard]] ibv_pd *pd() const { return pd_.get(); }
    [[nodiscard]] const ibv_gid_entry &gid() const { return gid_; }
    [[nodiscard]] const ibv_device_attr &limits() const { return limits_; }
    // Without memory and QPs.
    [[nodiscard]] Contact contact() const;

private:
    Owned<ibv_context> context_;
    Owned<ibv_pd> pd_;
    ibv_gid_entry gid_{};
    ibv_device_attr limits_{};
    ibv_port_attr port_{};
};

// Zeroed memory that the device may use, and the peer too with `remote_access`.
class Region {
public:
    Region(const Device &device, std::size_t size, unsigned remote_access);

    [[nodiscard]] std::span<std::byte> bytes() const
    {
        return {pages_.get(), pages_.get_deleter().size};
    }
    [[nodiscard]] std::uint64_t base() const;
    [[nodiscard]] std::uint32_t rkey() const { return mr_->rkey; }
    [[nodiscard]] ibv_sge slice(std::uint64_t offset, std::uint32_t length) const
    {
        return {base() + offset, length, mr_->lkey};
    }

private:
    struct Unmapper {
        std::size_t size;
        void operator()(std::byte *pages) const;
    };

    std::unique_ptr<std::byte, Unmapper> pages_;
    Owned<ibv_mr> mr_;
};

// Completion queues that wake one sleeper. One queue is too small for thousands of QPs.
class Completions {
public:
    explicit Completions(const Device &device);

    ibv_cq *add_queue(std::uint32_t entries);

    // Sleeps until there may be completions, the deadline passes, or one of `fds` is ready.
    // The caller leaves the first entry blank, for the completion channel.
    void wait(std::span<pollfd> fds, Nanos deadline);
    // Takes a batch from each queue. The span lasts until the next call.
    std::span<const ibv_wc> poll();

private:
    ibv_context *context_;
    Owned<ibv_comp_channel> channel_;
    std::vector<Owned<ibv_cq>> queues_;
    std::vector<ibv_wc> batch_;
    bool backlog_ = false; // a queue may hold completions that will raise no event
};

// Describes a failed completion.
Fault fault_of(ibv_wc_status status);

} // namespace rxeflow::perf
