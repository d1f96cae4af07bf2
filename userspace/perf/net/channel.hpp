// SPDX-License-Identifier: GPL-2.0
// The TCP side channel. Everything here throws if the peer fails, hangs up or stays silent.
#pragma once

#include "perf/net/address.hpp"
#include "perf/net/descriptor.hpp"
#include "perf/net/protocol.hpp"

#include <optional>

namespace rxeflow::perf {

class Channel {
public:
    // `side` is our own. `timeout` limits each send() and receive().
    Channel(Descriptor socket, Side side, Nanos timeout);

    // Keeps trying while the connection is refused, since the server may be starting.
    static Channel connect(const std::optional<Address> &from, const Address &to, Nanos timeout);

    void send(const Message &message);
    // Tells the peer why we give up, if it still listens.
    void send_failure(const std::string &reason);
    Message receive(Nanos extra_time = {});
    // Reads what has arrived, and gives a message once it is whole.
    std::optional<Message> try_receive();

    [[nodiscard]] int fd() const { return socket_.get(); }
    [[nodiscard]] Nanos timeout() const { return timeout_; }

private:
    bool fill_to(std::size_t size);

    Descriptor socket_;
    std::size_t max_body_size_;
    Nanos timeout_;
    std::string frame_; // received so far
};

class Listener {
public:
    explicit Listener(const Address &address);

    // Gives nothing if no connection is waiting.
    [[nodiscard]] std::optional<Channel> accept(Nanos timeout) const;
    [[nodiscard]] int fd() const { return socket_.get(); }

private:
    Descriptor socket_;
};

} // namespace rxeflow::perf
