#pragma once

// The abstract Unix socket between agent and recorder. Nothing here blocks. Failures leave errno set.

#include <sys/socket.h>

#include "base/descriptor.h"
#include "channel/protocol.h"

namespace jitprof::channel {

using Attachments = std::array<Descriptor, 2>;

Descriptor listen_on(const Token& name);
Descriptor connect_to(const Token& name);

/// The other end, as this process's namespaces see it.
ucred peer_of(const Descriptor& socket);

bool send_packet(const Descriptor& socket, const Packet& packet, const Attachments& attachments = {});

enum class Received : uint8_t { kPacket, kNothing, kClosed };

/// A packet of another size or version counts as kClosed.
Received receive_packet(const Descriptor& socket, Packet& packet, Attachments& attachments);

}  // namespace jitprof::channel
