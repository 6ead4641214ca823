#include "channel/socket.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace jitprof::channel {
namespace {

SocketAddress address_of(std::initializer_list<std::string_view> parts) {
  SocketAddress made{.size = offsetof(sockaddr_un, sun_path)};
  char* next = made.address.sun_path;
  for (const std::string_view part : parts) next = std::ranges::copy(part, next).out;
  made.size += next - made.address.sun_path;
  return made;
}

template <typename Call>
Descriptor open_socket(const SocketAddress& address, Call bind_or_connect) {
  Descriptor opened(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!opened ||
      bind_or_connect(opened.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) != 0) {
    return Descriptor();
  }
  return opened;
}

/// A packet with room for its attachments.
struct Envelope {
  explicit Envelope(Packet& packet) : data{.iov_base = &packet, .iov_len = sizeof(packet)} {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int) * std::tuple_size_v<Attachments>)> control{};
  msghdr header{};
};

}  // namespace

SocketAddress abstract_address(const Token& name) {
  return address_of({{"\0jitprof-", 9}, {name.data(), name.size()}});
}

SocketAddress address_in(std::string_view folder, const Token& name) {
  return address_of({folder, "/.jitprof-", {name.data(), name.size()}});
}

Descriptor listen_on(const SocketAddress& address) {
  Descriptor listener = open_socket(address, bind);
  return listener && listen(listener.get(), SOMAXCONN) == 0 ? std::move(listener) : Descriptor();
}

Descriptor connect_to(const SocketAddress& address) { return open_socket(address, connect); }

ucred peer_of(const Descriptor& socket) {
  ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1), .gid = static_cast<gid_t>(-1)};
  socklen_t size = sizeof(peer);
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

bool send_packet(const Descriptor& socket, const Packet& packet, const Attachments& attachments) {
  Envelope envelope(const_cast<Packet&>(packet));
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  size_t size = 0;
  for (const Descriptor& attachment : attachments) {
    if (!attachment) break;
    const int number = attachment.get();
    std::memcpy(CMSG_DATA(rights) + size, &number, sizeof(number));
    size += sizeof(number);
  }
  rights->cmsg_len = CMSG_LEN(size);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  envelope.header.msg_controllen = size == 0 ? 0 : CMSG_SPACE(size);
  return sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof(packet);
}

Received receive_packet(const Descriptor& socket, Packet& packet, Attachments& attachments) {
  Envelope envelope(packet);
  const ssize_t size = recvmsg(socket.get(), &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0) return errno == EAGAIN || errno == EINTR ? Received::kNothing : Received::kClosed;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= rights->cmsg_len; ++i) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + i * sizeof(int), sizeof(int));
      Descriptor received(number);
      if (i < attachments.size()) attachments[i] = std::move(received);
    }
  }
  packet.text.back() = '\0';
  return size == sizeof(packet) && packet.version == kVersion ? Received::kPacket : Received::kClosed;
}

}  // namespace jitprof::channel
