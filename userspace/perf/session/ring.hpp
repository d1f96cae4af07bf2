// SPDX-License-Identifier: GPL-2.0
// One rank of a ring all-reduce, with a QP to the next rank and one from the previous.
#pragma once

#include "perf/net/channel.hpp"
#include "perf/session/network.hpp"
#include "perf/traffic/reduction.hpp"
#include "perf/verbs/queue_pair.hpp"

namespace rxeflow::perf {

struct Ring {
    std::vector<std::string> hosts;
    Spec spec; // the vector's size, the count of rounds, the stall timeout and the QPs' settings
    Network network;

    [[nodiscard]] std::uint32_t ranks() const { return static_cast<std::uint32_t>(hosts.size()); }
};

class Rank {
public:
    // Joins the ring, which must outlive this.
    Rank(const Ring &ring, std::uint32_t rank);

    // Runs the rounds, adding the time of each that came out right. Stops at the first fault.
    Fault run(std::vector<Nanos> &times);

private:
    void join();
    void barrier();
    void reduce();
    void leave();
    // Sends `chunk`, and gives the previous rank's message of the same step.
    std::span<const std::uint32_t> exchange(std::span<const std::uint32_t> chunk,
                                            std::size_t expected_elements);
    void post_receive(std::uint64_t message);
    void await_completions();
    [[nodiscard]] std::span<std::uint32_t> elements() const;
    [[nodiscard]] std::span<std::uint32_t> buffer_of(std::uint64_t message) const;
    [[nodiscard]] std::uint64_t offset_of(std::span<const std::uint32_t> part) const;

    const Ring *ring_;
    std::uint32_t rank_;
    std::size_t vector_elements_;
    std::size_t buffer_elements_;
    std::uint32_t window_; // receive buffers, and sends that may be outstanding
    Address address_;
    Device device_;
    Region region_; // the vector, then the receive buffers
    Reduction reduction_;
    Completions completions_;
    ibv_cq *cq_;
    QueuePair to_next_;
    QueuePair from_previous_;
    std::optional<Channel> next_;
    std::optional<Channel> previous_;
    std::uint64_t exchanges_ = 0;
    std::uint32_t unfinished_sends_ = 0;
    std::deque<std::uint32_t> arrived_lengths_;
};

} // namespace rxeflow::perf
