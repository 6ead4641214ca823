#include "recorder/agents/agent_hub.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "channel/invitation.h"
#include "recorder/output/dump_files.h"

namespace jitprof::recorder {
namespace {

using channel::PacketType;

/// A JVM that sends without end must not keep us from the rings.
constexpr int kMostPacketsAtOnce = 1000;

channel::Token random_token() {
  channel::Token token{};
  if (getrandom(token.data(), token.size(), 0) != std::ssize(token)) throw_system_error("getrandom");
  for (char& character : token) character = "0123456789abcdef"[character & 15];
  return token;
}

}  // namespace

AgentHub::AgentHub(const channel::Orders& orders, std::vector<std::string>& notes)
    : notes_(notes),
      invitation_{.name = random_token(), .secret = random_token(), .orders = orders},
      terms_{.orders = orders} {}

Variables AgentHub::invite_command() {
  listener_ = channel::listen_on(channel::abstract_address(invitation_.name));
  if (!listener_) throw_system_error("listen");
  const channel::InvitationText text = channel::encode_invitation(invitation_);
  return {{channel::kVariable, {text.data(), text.size()}}};
}

void AgentHub::begin(std::string jit_folder, std::vector<perfdata::Event> events, LiveObjects& live_objects) {
  terms_.live_objects = &live_objects;
  jit_folder_ = std::move(jit_folder);
  served_at_ = now_ns();
  terms_.events = std::move(events);
}

void AgentHub::add_descriptors(std::vector<pollfd>& descriptors) const {
  descriptors.push_back({.fd = listener_.get(), .events = POLLIN});
  for (const AgentConnection& agent : agents_) descriptors.push_back({.fd = agent.socket_.get(), .events = POLLIN});
}

void AgentHub::add_sources(std::vector<Source*>& sources) {
  for (AgentConnection& agent : agents_) sources.push_back(&agent);
}

double AgentHub::take_highest_fill() {
  double highest = 0;
  for (AgentConnection& agent : agents_) {
    if (agent.shared_ != nullptr) highest = std::max(highest, agent.ring_.take_fill());
  }
  return highest;
}

std::vector<AgentHub::Arrival> AgentHub::serve() {
  for (AgentConnection& agent : agents_) agent.begin_batch(served_at_);
  const uint64_t served_before = std::exchange(served_at_, now_ns());
  // Even an accept that finds nobody makes and frees a socket.
  polled_.clear();
  add_descriptors(polled_);
  if (poll(polled_.data(), polled_.size(), 0) == 0) return {};
  while (Descriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    admit(std::move(socket));
    // Until its hello: a time before it connected, and so before its dump began.
    agents_.back().hello_.time = served_before;
  }
  std::vector<Arrival> arrivals;
  for (AgentConnection& agent : agents_) {
    for (int packets = 0; !agent.closed_ && packets < kMostPacketsAtOnce; ++packets) {
      channel::Packet packet;
      channel::Attachments attachments;
      const channel::Received received = channel::receive_packet(agent.socket_, packet, attachments);
      if (received == channel::Received::kNothing) break;
      agent.closed_ = received == channel::Received::kClosed;
      if (agent.shared_ != nullptr && !agent.closed_) handle(agent, packet);
      if (agent.shared_ != nullptr || agent.closed_) continue;
      const uint64_t arrived_at = agent.hello_.time;
      agent.closed_ = !welcome(agent, packet, attachments);
      if (!agent.closed_)
        arrivals.push_back({.pid = agent.pid(), .time = arrived_at != 0 ? arrived_at : agent.hello_.time});
    }
  }
  return arrivals;
}

void AgentHub::handle(AgentConnection& agent, const channel::Packet& packet) {
  if (packet.type == PacketType::kFarewell && !std::exchange(agent.has_said_farewell_, true)) {
    agent.farewell_at_ = agent.time_of(packet.time);
    terms_.live_objects->on_exit(agent.pid());
  } else if (packet.type == PacketType::kRefusal && !std::exchange(agent.has_refused_, true)) {
    notes_.push_back(fmt::format("JVM {} is not sampled as was asked: {}.", agent.pid(), packet.text.data()));
  } else if (packet.type == PacketType::kProblem && !std::exchange(agent.has_given_up_, true)) {
    notes_.push_back(fmt::format("The agent in JVM {} gave up: {}.", agent.pid(), packet.text.data()));
  }
}

bool AgentHub::welcome(AgentConnection& agent, const channel::Packet& hello, channel::Attachments& attachments) {
  if (hello.type != PacketType::kHello ||
      !std::ranges::equal(invitation_.secret, std::span(hello.text).first(channel::kTokenSize))) {
    return false;
  }
  // A second copy of the library in one JVM has nothing to add.
  if (agent_in(agent.pid()) != nullptr || !agent.map_shared_memory(attachments[0])) return false;
  agent.hello_ = hello;
  agent.hello_.time = std::min(hello.time - agent.clock_offset_, now_ns());
  if (struct statfs system{}; fstatfs(attachments[1].get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
    agent.memory_ = std::move(attachments[1]);
  }
  served_.insert(agent.pid());

  channel::Attachments lent;
  if (hello.dump == channel::DumpPlace::kRecordersFiles) lent = make_dump_for(agent);
  // Without its files the agent stops describing code, and we read it.
  if (hello.dump == channel::DumpPlace::kRecordersFiles && !lent[0]) agent.hello_.dump = channel::DumpPlace::kNowhere;
  return channel::send_packet(agent.socket_, {.type = PacketType::kWelcome}, lent);
}

channel::Attachments AgentHub::make_dump_for(AgentConnection& agent) try {
  // A dump on another clock would give wrong names.
  if (terms_.orders.describes_code == 0 || agent.clock_offset_ != 0) return {};
  CreatedDump files = create_dump_files(jit_folder_, "", agent.pid());
  encode_marker(agent.record_, terms_.events.front().attr, agent.pid(), agent.hello_.time, files.dump_path);
  return {std::move(files.dump), std::move(files.side)};
} catch (const Error& error) {
  notes_.push_back(fmt::format("JVM {} has no dump: {}. {}", agent.pid(), error.what(), error.remedy()));
  return {};
}

const AgentConnection* AgentHub::agent_in(uint32_t pid) const {
  const auto found = std::ranges::find_if(agents_, [&](const AgentConnection& agent) {
    return agent.pid() == pid && agent.shared_ != nullptr && !agent.closed_;
  });
  return found != agents_.end() ? &*found : nullptr;
}

AgentHelp AgentHub::help_for(uint32_t pid) const {
  AgentHelp help;
  for (const AgentConnection& agent : agents_) {
    if (agent.pid() != pid || agent.shared_ == nullptr) continue;
    const bool reports_unloads = agent.hello_.dump != channel::DumpPlace::kNowhere && !agent.has_given_up_;
    help = {.shared = reports_unloads ? agent.shared_ : nullptr, .names_threads = agent.hello_.names_threads != 0};
  }
  return help;
}

Descriptor AgentHub::memory_of(uint32_t pid) const {
  const AgentConnection* agent = agent_in(pid);
  return Descriptor(agent != nullptr ? fcntl(agent->memory_.get(), F_DUPFD_CLOEXEC, 0) : -1);
}

void AgentHub::count_drops(const AgentConnection& agent) {
  if (const uint64_t dropped = agent.shared_ != nullptr ? agent.shared_->dropped_names.load() : 0) {
    notes_.push_back(
        fmt::format("{} messages from JVM {} were dropped, so some threads may have the kernel's short names, "
                    "and some GC pauses may be missing.",
                    dropped, agent.pid()));
  }
  if (const uint64_t dropped = agent.shared_ != nullptr ? agent.shared_->dropped_notices.load() : 0) {
    notes_.push_back(fmt::format(
        "Up to {} sampled objects of JVM {} are shown as alive but were freed, because the recorder fell behind.",
        dropped, agent.pid()));
  }
}

bool AgentHub::release(uint64_t handled_until) {
  for (AgentConnection& agent : agents_) {
    if (agent.farewell_at_ && *agent.farewell_at_ <= handled_until) {
      channel::send_packet(agent.socket_, {.type = PacketType::kFarewell});
      agent.farewell_at_.reset();
    }
    if (agent.closed_) count_drops(agent);
  }
  agents_.remove_if([](const AgentConnection& agent) { return agent.closed_; });
  return std::ranges::any_of(agents_, [](const AgentConnection& agent) { return agent.farewell_at_.has_value(); });
}

void AgentHub::close() {
  listener_ = Descriptor();
  for (AgentConnection& agent : agents_) agent.closed_ = true;
  release(UINT64_MAX);
}

}  // namespace jitprof::recorder
