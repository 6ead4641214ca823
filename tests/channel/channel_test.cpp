#include <doctest/doctest.h>
#include <fcntl.h>

#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "channel/ring.h"
#include "channel/socket.h"

namespace jitprof::channel {
namespace {

struct Reader {
  bool pop(Ring& ring) { return ring.pop(message, buffer); }
  std::string text() const { return {buffer.data(), message.text_size}; }

  Message message{};
  std::array<char, kMaxMessageText> buffer{};
};

std::string text_for(uint64_t number) { return std::string(number * 7 % 200, static_cast<char>('a' + number % 26)); }

void push_numbered(Ring& ring, uint64_t writer, uint64_t number) {
  ring.push({.type = MessageType::kThreadName, .time = number, .subject = writer}, text_for(number));
}

TEST_CASE("messages come out as they went in, many times around the ring") {
  const auto ring = std::make_unique<Ring>();
  Reader reader;
  CHECK_FALSE(reader.pop(*ring));
  for (uint64_t pushed = 0, popped = 0; pushed < 20'000;) {
    for (int i = 0; i < 100; ++i) push_numbered(*ring, 1, pushed++);
    for (; reader.pop(*ring); ++popped) {
      REQUIRE(reader.message.time == popped);
      REQUIRE(reader.text() == text_for(popped));
    }
    REQUIRE(popped == pushed);
  }
  CHECK(ring->dropped() == 0);
}

TEST_CASE("a full ring drops and counts, and works again once it is read") {
  constexpr uint64_t kPushed = 10'000;
  const auto ring = std::make_unique<Ring>();
  for (uint64_t number = 0; number < kPushed; ++number) push_numbered(*ring, 1, number);
  Reader reader;
  uint64_t popped = 0;
  for (; reader.pop(*ring); ++popped) REQUIRE(reader.text() == text_for(reader.message.time));
  CHECK(ring->dropped() > 0);
  CHECK(popped + ring->dropped() == kPushed);

  ring->push({.type = MessageType::kThreadName}, std::string(3 * kMaxMessageText, 'x'));
  REQUIRE(reader.pop(*ring));
  CHECK(reader.text() == std::string(kMaxMessageText, 'x'));
}

TEST_CASE("messages from many writers stay whole and in each writer's order") {
  constexpr uint64_t kWriters = 4;
  constexpr uint64_t kEach = 20'000;
  const auto ring = std::make_unique<Ring>();
  std::vector<std::jthread> writers(kWriters);
  for (uint64_t writer = 0; writer < kWriters; ++writer) {
    writers[writer] = std::jthread([&, writer] {
      for (uint64_t number = 1; number <= kEach; ++number) push_numbered(*ring, writer, number);
    });
  }
  Reader reader;
  std::array<uint64_t, kWriters> latest{};
  for (uint64_t popped = 0; popped + ring->dropped() < kWriters * kEach;) {
    if (!reader.pop(*ring)) continue;
    ++popped;
    REQUIRE(reader.message.subject < kWriters);
    REQUIRE(std::exchange(latest[reader.message.subject], reader.message.time) < reader.message.time);
    REQUIRE(reader.text() == text_for(reader.message.time));
  }
}

TEST_CASE("a ring that the JVM has overwritten never gives more text than fits") {
  std::mt19937_64 random(1);
  const auto ring = std::make_unique<Ring>();
  std::vector<uint64_t> words(sizeof(Ring) / 8);
  Reader reader;
  int popped = 0;
  for (int round = 0; round < 20; ++round) {
    for (uint64_t& word : words) word = random() % 8 == 0 ? random() : random() % 160;
    std::memcpy(static_cast<void*>(ring.get()), words.data(), sizeof(Ring));
    for (; reader.pop(*ring); ++popped) REQUIRE(reader.message.text_size <= kMaxMessageText);
  }
  CHECK(popped > 0);
}

TEST_CASE("the socket carries packets and descriptors") {
  Token name{};
  std::snprintf(name.data(), name.size(), "test-%u", std::random_device()());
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
