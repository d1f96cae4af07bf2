// SPDX-License-Identifier: GPL-2.0
// What client and server say to each other over TCP.
//
//   client                          server
//   Hello      -------------------->          the spec and the client's QPs
//              <--------------------  Accept  the server's QPs, ready to receive
//                   RDMA traffic
//   Stop       -------------------->          only if the run is interrupted
//   Reconnect  -------------------->          any number of times, each answered by a Result
//   Done       -------------------->          what the client's requesters completed
//              <--------------------  Result
//
// Or, for a mesh:
//
//   Survey     -------------------->          hosts for the server to probe, as their client
//              <--------------------  Underway
//              <--------------------  Findings
//
// Either end may send a Failure and hang up. A frame is "RXFP", the version and the length of the
// body, both as 32 bits big-endian, then the body in JSON. Unknown keys are ignored.
#pragma once

#include "perf/stats/meter.hpp"
#include "perf/traffic/flow.hpp"
#include "perf/traffic/spec.hpp"

#include <array>
#include <string>
#include <variant>
#include <vector>

namespace rxeflow::perf {

using Gid = std::array<std::uint8_t, 16>;

// All that is needed to connect to an end's QPs and reach its memory.
struct Contact {
    Gid gid{};
    std::uint32_t mtu = 0;
    std::uint32_t max_rd_atomic = 0;
    std::uint32_t rkey = 0;
    std::uint64_t base = 0;
    std::vector<std::uint32_t> qpns;
};

// Throws unless it is well formed and has `qps` QPs.
void validate(const Contact &contact, std::size_t qps);

struct Hello {
    static constexpr std::string_view type = "hello";
    Spec spec;
    Contact contact;
};

struct Accept {
    static constexpr std::string_view type = "accept";
    Contact contact;
};

struct Stop {
    static constexpr std::string_view type = "stop";
};

constexpr Nanos max_reconnect_pause = std::chrono::minutes(1);

struct Reconnect {
    static constexpr std::string_view type = "reconnect";
    std::vector<Tally> sent;
    bool via_error = false;
    Nanos pause{};
};

struct Done {
    static constexpr std::string_view type = "done";
    std::vector<Tally> sent;
};

// One end's view of its QPs. A list is empty where the end had no such part.
struct Result {
    static constexpr std::string_view type = "result";
    std::vector<Tally> sent;
    std::vector<Tally> received;
    std::vector<Measurement> measured; // of what it sent on RC, of what it received otherwise
};

struct Survey {
    static constexpr std::string_view type = "survey";
    Probing probing;
    std::vector<Gid> targets;
};

struct Underway {
    static constexpr std::string_view type = "underway";
};

// What the probes from one host to another found.
struct Finding {
    Fault fault;
    Histogram round_trips; // of those answered before the fault
};

struct Findings {
    static constexpr std::string_view type = "findings";
    std::vector<Finding> findings; // one for each target
};

struct Failure {
    static constexpr std::string_view type = "failure";
    std::string reason;
};

using Message =
    std::variant<Hello, Accept, Stop, Reconnect, Done, Result, Survey, Underway, Findings, Failure>;

constexpr std::size_t frame_header_size = 12;

// A whole frame.
std::string encode(const Message &message);

// These throw std::runtime_error on anything malformed. They check types, not meaning.
std::size_t decode_body_size(std::string_view header, std::size_t limit);
Message decode_body(std::string_view body);

template <typename Expected> Expected expect(Message message)
{
    if (auto *expected = std::get_if<Expected>(&message)) {
        return std::move(*expected);
    }
    throw std::runtime_error("the peer sent another message in place of " +
                             std::string(Expected::type));
}

} // namespace rxeflow::perf
