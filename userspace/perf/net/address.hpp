// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "perf/net/protocol.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <string>

namespace rxeflow::perf {

// An IPv4 or IPv6 address with a TCP port.
class Address {
public:
    // Takes a name or a number, with "%interface" if it is link-local.
    static Address resolve(const std::string &host, std::uint16_t port, int family = AF_UNSPEC);
    static Address local_end(int socket);
    static Address remote_end(int socket);

    [[nodiscard]] int family() const { return storage_.ss_family; }
    [[nodiscard]] const sockaddr *data() const;
    [[nodiscard]] socklen_t size() const { return size_; }

    // The address as RoCEv2 writes it, with IPv4 mapped into IPv6.
    [[nodiscard]] Gid gid() const;
    // The interface of a link-local address, or 0.
    [[nodiscard]] std::uint32_t scope() const;
    // Whether an interface of this machine has it.
    [[nodiscard]] bool is_local() const;
    // Without the port.
    [[nodiscard]] std::string text() const;

private:
    static Address of_socket(int socket, decltype(getsockname) query);

    sockaddr_storage storage_{};
    socklen_t size_ = sizeof(storage_);
};

} // namespace rxeflow::perf
