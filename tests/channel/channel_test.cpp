#include <doctest/doctest.h>
#include <fcntl.h>

#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "channel/invitation.h"
#include "channel/ring.h"
#include "channel/socket.h"

namespace jitprof::channel {
namespace {

constexpr size_t kRingSize = 64 << 10;

struct Memory {
  SharedMemory shared{};
  std::array<uint8_t, kRingSize> bytes{};
};

struct Fixture {
  /// Reserves more than it uses, as a stack copy that ends early does.
  bool push(const std::string& text) {
    const Ring::Room room = Ring(&memory->shared, kRingSize).reserve(text.size() + text.size() % 50);
    if (room.bytes.empty()) return false;
    std::ranges::copy(text, room.bytes.begin());
    Ring(&memory->shared, kRingSize).commit(room, text.size());
    return true;
  }

  /// Empty if there is none.
  std::string pop() {
    std::string text(text_of(reader.front()));
    if (!text.empty()) reader.pop();
    return text;
  }

  std::unique_ptr<Memory> memory = std::make_unique<Memory>();
  Ring reader{&memory->shared, kRingSize};
};

std::string text_for(uint64_t number) { return std::to_string(number) + std::string(number * 7 % 300, 'x'); }

TEST_CASE_FIXTURE(Fixture, "entries come out as they went in, many times around the ring") {
  CHECK(pop().empty());
  for (uint64_t pushed = 0, popped = 0; pushed < 20'000;) {
    for (int i = 0; i < 100; ++i) REQUIRE(push(text_for(pushed++)));
    while (popped < pushed) REQUIRE(pop() == text_for(popped++));
    REQUIRE(pop().empty());
  }
}

TEST_CASE_FIXTURE(Fixture, "a full ring refuses, and works again once it is read") {
  CHECK_FALSE(push(std::string(kRingSize, 'x')));
  uint64_t pushed = 0;
  while (push(text_for(pushed))) ++pushed;
  CHECK(pushed > 100);
  for (uint64_t number = 0; number < pushed; ++number) REQUIRE(pop() == text_for(number));
  CHECK(reader.take_fill() > 0.99);
  REQUIRE(push("again"));
  CHECK(pop() == "again");
}

TEST_CASE_FIXTURE(Fixture, "entries from many writers stay whole and in each writer's order") {
  constexpr uint64_t kWriters = 4;
  constexpr uint64_t kEach = 20'000;
  std::atomic<uint64_t> refused = 0;
  std::vector<std::jthread> writers(kWriters);
  for (uint64_t writer = 0; writer < kWriters; ++writer) {
    writers[writer] = std::jthread([&, writer] {
      for (uint64_t turn = 1; turn <= kEach; ++turn) refused += push(text_for(turn * kWriters + writer)) ? 0 : 1;
    });
  }
  std::array<uint64_t, kWriters> latest{};
  for (uint64_t popped = 0; popped + refused < kWriters * kEach;) {
    const std::string text = pop();
    if (text.empty()) continue;
    ++popped;
    const uint64_t number = std::stoull(text);
    REQUIRE(text == text_for(number));
    REQUIRE(std::exchange(latest[number % kWriters], number) < number);
  }
}

TEST_CASE("a ring that the JVM has overwritten gives nothing that lies outside it") {
  std::mt19937_64 random(1);
  int popped = 0;
  for (int round = 0; round < 200; ++round) {
    Fixture ring;
    while (ring.push(text_for(random() % 1000))) continue;
    for (int i = 0; i < 200; ++i) ring.memory->bytes[random() % kRingSize] = random();
    for (Bytes entry; !(entry = ring.reader.front()).empty(); ring.reader.pop(), ++popped) {
      REQUIRE(std::to_address(entry.end()) <= std::to_address(ring.memory->bytes.end()));
    }
  }
  CHECK(popped > 0);
}

TEST_CASE("an invitation survives its text, and no other text passes for one") {
  const InvitationText text = encode_invitation({.secret = {'a', 'b'}, .orders = {.timer_interval_ns = 1234567}});
  const std::string whole(text.data(), text.size());
  CHECK(decode_invitation(whole).value().orders.timer_interval_ns == 1234567);
  CHECK(decode_invitation(whole).value().secret[1] == 'b');
  for (const std::string& bad : {whole.substr(2), "ff" + whole.substr(2), whole.substr(1) + "g", std::string()}) {
    CHECK_FALSE(decode_invitation(bad));
  }
}

TEST_CASE("the socket carries packets and descriptors") {
  Token token{};
  std::snprintf(token.data(), token.size(), "test-%u", std::random_device()());
  const SocketAddress name = abstract_address(token);
  CHECK_FALSE(connect_to(name));
  const Descriptor listener = listen_on(name);
  REQUIRE(listener);
  Descriptor agent = connect_to(name);
  const Descriptor recorder(accept(listener.get(), nullptr, nullptr));
  CHECK(peer_of(recorder).pid == getpid());
  Packet packet;
  Attachments attachments;
  CHECK(receive_packet(recorder, packet, attachments) == Received::kNothing);

  SUBCASE("an attachment is the sender's file, and no child inherits it") {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const Descriptor readable(ends[0]);
    REQUIRE(send_packet(agent, {.type = PacketType::kProblem, .time = 7}, {Descriptor(ends[1])}));
    REQUIRE(receive_packet(recorder, packet, attachments) == Received::kPacket);
    CHECK(packet.type == PacketType::kProblem);
    CHECK(packet.time == 7);
    CHECK_FALSE(attachments[1]);
    CHECK(fcntl(attachments[0].get(), F_GETFD) == FD_CLOEXEC);
    REQUIRE(write(attachments[0].get(), "x", 1) == 1);
    char byte = 0;
    CHECK(read(readable.get(), &byte, 1) == 1);
  }
  SUBCASE("another version counts as closed") {
    REQUIRE(send_packet(agent, {.version = kVersion + 1}));
    CHECK(receive_packet(recorder, packet, attachments) == Received::kClosed);
  }
  SUBCASE("a peer that does not read makes a send fail, not wait") {
    int sent = 0;
    while (send_packet(agent, {})) ++sent;
    CHECK(errno == EAGAIN);
    CHECK(sent > 0);
  }
  SUBCASE("a peer that has gone raises no signal") {
    agent = Descriptor();
    CHECK_FALSE(send_packet(recorder, {}));
    CHECK(receive_packet(recorder, packet, attachments) == Received::kClosed);
  }
}

}  // namespace
}  // namespace jitprof::channel
