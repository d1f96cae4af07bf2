// SPDX-License-Identifier: GPL-2.0
#include "model.hpp"

#include <algorithm>

#include "failure.hpp"

namespace {

void compare_field(const Request &request, const char *field, uint64_t given, uint64_t right)
{
    if (given != right)
        throw Failure(Verdict::wrong, "{} has {} {}, not {}", request.text(), field, given, right);
}

[[noreturn]] void wrong_byte(const Request &request, const char *when, size_t at)
{
    throw Failure(Verdict::wrong, "{} {}, but byte {} is {:#04x}, not {:#04x}", request.text(),
                  when, at, request.target.data[at], request.expected[at]);
}

size_t right_prefix(const Request &request)
{
    const Region &target = request.target;

    if (std::memcmp(target.data, request.expected, target.size) == 0)
        return target.size;
    return std::mismatch(target.data, target.data + target.size, request.expected).first -
           target.data;
}

} // namespace

std::string Request::text() const
{
    return fmt::format("request {} ({} {} {})", id, operation.name, from.name, target.size);
}

void Request::check_whole() const
{
    if (was_whole == false)
        throw Failure(Verdict::wrong, "{} succeeded, but its target was closed first", text());
    if (const size_t right = right_prefix(*this); !was_whole && right < target.size)
        wrong_byte(*this, "succeeded", right);
}

void Request::check_and_zero()
{
    const size_t right = right_prefix(*this);

    if (succeeded)
        check_whole();
    for (size_t at = right; at < target.size; at++) {
        if (target.data[at] != 0 && target.data[at] != expected[at])
            wrong_byte(*this, "was cut short", at);
    }
    was_whole = right == target.size;
    std::memset(target.data, 0, target.size);
}

const Request *End::awaited() const
{
    if (closed)
        return nullptr;
    if (!receives.empty() && receives.front()->succeeded)
        return receives.front();
    // Without a peer a request may be retried for ever, so only an expected error is waited for.
    if (!outstanding.empty() && (!is_up() || expected || peer->is_up())) {
        // An unsignaled request may have succeeded long ago.
        const auto signaled = std::ranges::find_if(outstanding, &Request::signaled);
        return signaled == outstanding.end() ? outstanding.front() : *signaled;
    }
    return nullptr;
}

size_t End::bytes_placed() const
{
    size_t sum = 0;

    for (const Request *request : outstanding)
        sum += right_prefix(*request);
    return sum;
}

void End::succeed()
{
    Request &request = *outstanding.front();

    if (failed)
        throw Failure(Verdict::wrong, "{} succeeded after an earlier one failed", request.text());
    request.check_whole();
    request.succeeded = true;
    outstanding.pop_front();
}

void End::fail(const Request &request, ibv_wc_status status)
{
    const bool peer_is_gone = status == IBV_WC_RETRY_EXC_ERR && !peer->is_up();
    const bool permitted = failed     ? status == IBV_WC_WR_FLUSH_ERR
                           : expected ? status == expected
                                      : allowed.contains(status) || peer_is_gone;

    failed = true;
    expected.reset();
    outstanding.pop_front();
    if (!permitted)
        throw Failure(Verdict::failed, "{} ended with '{}'", request.text(),
                      ibv_wc_status_str(status));
}

void End::sent(const Request &request, const ibv_wc &completion)
{
    if (closed || std::ranges::find(outstanding, &request) == outstanding.end())
        throw Failure(Verdict::wrong, "{} completed again, or after its reset", request.text());
    compare_field(request, "QP number", completion.qp_num, qpn);
    while (outstanding.front() != &request) {
        if (outstanding.front()->signaled)
            throw Failure(Verdict::wrong, "{} completed before {}", request.text(),
                          outstanding.front()->text());
        succeed();
    }
    if (completion.status != IBV_WC_SUCCESS) {
        fail(request, completion.status);
        return;
    }
    if (!request.signaled)
        throw Failure(Verdict::wrong, "{} has a completion that it did not ask for",
                      request.text());
    compare_field(request, "opcode", completion.opcode, request.operation.completion);
    if (request.operation.fetches())
        compare_field(request, "length", completion.byte_len, request.target.size);
    if (peer->closed && std::ranges::find(peer->receives, &request) != peer->receives.end())
        throw Failure(Verdict::wrong, "{} succeeded, but was never received", request.text());
    succeed();
}

void End::received(const Request &request, const ibv_wc &completion)
{
    const Operation &operation = request.operation;

    if (closed)
        throw Failure(Verdict::wrong, "{} was received after a reset", request.text());
    // A flushed receive stays in the queue, so that its request cannot succeed unnoticed. Whether
    // this QP may fail is judged by its own requests and by the peer's.
    if (completion.status == IBV_WC_WR_FLUSH_ERR)
        return;
    if (completion.status != IBV_WC_SUCCESS)
        throw Failure(Verdict::failed, "the receive for {} ended with '{}'", request.text(),
                      ibv_wc_status_str(completion.status));
    if (receives.empty() || receives.front() != &request)
        throw Failure(Verdict::wrong, "{} was received out of turn", request.text());

    compare_field(request, "at its receiver QP number", completion.qp_num, qpn);
    compare_field(request, "at its receiver opcode", completion.opcode,
                  operation.is_write() ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
    compare_field(request, "at its receiver length", completion.byte_len, request.target.size);
    compare_field(request, "at its receiver the flag for an immediate",
                  (completion.wc_flags & IBV_WC_WITH_IMM) != 0, operation.has_immediate);
    if (operation.has_immediate)
        compare_field(request, "immediate", completion.imm_data, request.immediate());
    request.check_whole();
    // A receive also promises that the WRITEs before it have been placed.
    for (const Request *earlier : peer->outstanding) {
        if (earlier->id < request.id && earlier->operation.is_write())
            earlier->check_whole();
    }
    receives.pop_front();
}

// The counter must show the atomics that succeeded, and may show any number of the next ones.
void End::close_counter()
{
    bool possible = false;
    uint64_t value = 0;

    if (!counter.data)
        return;
    std::memcpy(&value, counter.data, sizeof(value));
    std::memset(counter.data, 0, sizeof(value));
    for (const Request *request : posted) {
        if (!request->operation.is_atomic())
            continue;
        possible = value == request->after ||
                   (!request->succeeded && (possible || value == request->before));
    }
    if (!possible)
        throw Failure(Verdict::wrong, "the atomics of {} left {:#x}, which they cannot have", name,
                      value);
}

void End::close()
{
    closed = true;
    if (!receives.empty() && receives.front()->succeeded)
        throw Failure(Verdict::wrong, "{} succeeded, but was never received",
                      receives.front()->text());
    for (Request *request : posted) {
        if (request->operation.fetches())
            request->check_and_zero();
    }
    for (Request *request : peer->posted) {
        if (!request->operation.fetches())
            request->check_and_zero();
    }
    peer->close_counter();
}
