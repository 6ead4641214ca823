#pragma once

// The Unix socket between agent and recorder. Nothing here blocks. Failures leave errno set.

#include <sys/socket.h>
#include <sys/un.h>

#include "base/descriptor.h"
#include "channel/protocol.h"

namespace jitprof::channel {

using Attachments = std::array<Descriptor, 2>;

struct SocketAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size = 0;
};

/// Leaves no file behind, but is known only in one network namespace.
SocketAddress abstract_address(const Token& name);
/// A hidden file in `folder`, whose path must be short.
SocketAddress address_in(std::string_view folder, const Token& name);

Descriptor listen_on(const SocketAddress& address);
Descriptor connect_to(const SocketAddress& address);

/// The other end, as this process's namespaces see it.
ucred peer_of(const Descriptor& socket);

bool send_packet(const Descriptor& socket, const Packet& packet, const Attachments& attachments = {});

enum class Received : uint8_t { kPacket, kNothing, kClosed };

/// A packet of another size or version counts as kClosed.
Received receive_packet(const Descriptor& socket, Packet& packet, Attachments& attachments);

}  // namespace jitprof::channel
