#include "recorder/agent_hub.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "jitdump/java_names.h"
#include "perfdata/record_encoder.h"
#include "recorder/dump_files.h"

namespace jitprof::recorder {
namespace {

using channel::PacketType;

channel::Token random_token() {
  channel::Token token{};
  if (getrandom(token.data(), token.size(), 0) != std::ssize(token)) throw_system_error("getrandom");
  for (char& character : token) character = "0123456789abcdef"[character & 15];
  return token;
}

}  // namespace

AgentConnection::AgentConnection(Descriptor socket, const perf_event_attr& attr)
    : socket_(std::move(socket)), attr_(attr), pid_(channel::peer_of(socket_).pid) {}

AgentConnection::~AgentConnection() {
  if (shared_ != nullptr) munmap(shared_, sizeof(*shared_));
}

bool AgentConnection::map_shared_memory(const Descriptor& memory) {
  // Memory that the JVM could shrink would let it crash us.
  const int seals = fcntl(memory.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || lseek(memory.get(), 0, SEEK_END) < off_t{sizeof(*shared_)})
    return false;
  void* mapped = mmap(nullptr, sizeof(*shared_), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (mapped != MAP_FAILED) shared_ = static_cast<channel::SharedMemory*>(mapped);
  return shared_ != nullptr;
}

std::optional<uint64_t> AgentConnection::front_time() {
  channel::Message message{};
  std::array<char, channel::kMaxMessageText> text;
  while (record_.size() == 0 && shared_ != nullptr && shared_->ring.pop(message, text)) {
    if (message.type != channel::MessageType::kThreadName || !shares_thread_ids_) continue;
    PodVector<char> name;
    jitdump::append_utf8(name, {text.data(), message.text_size});
    if (name.empty()) continue;
    const auto tid = static_cast<uint32_t>(message.subject);
    perfdata::encode_comm(record_, attr_, {.pid = pid_, .tid = tid, .name = {name.data(), name.size()}},
                          {.pid = pid_, .tid = tid, .time = message.time});
  }
  return record_.size() == 0 ? std::nullopt : std::optional(perfdata::time_of(record_.view(), attr_));
}

void AgentConnection::deliver_front(Stage& stage) {
  stage.on_record(record_.view());
  record_.clear();
}

AgentHub::AgentHub(std::vector<std::string>& notes)
    : notes_(notes), name_(random_token()), secret_(random_token()), listener_(channel::listen_on(name_)) {
  if (!listener_) throw_system_error("listen");
}

Variables AgentHub::variables() const {
  return {{channel::kVariable, std::string(name_.data(), name_.size()).append(secret_.data(), secret_.size())}};
}

void AgentHub::begin(std::string jit_folder, const perf_event_attr& attr) {
  jit_folder_ = std::move(jit_folder);
  attr_ = attr;
}

void AgentHub::add_descriptors(std::vector<pollfd>& descriptors) const {
  descriptors.push_back({.fd = listener_.get(), .events = POLLIN});
  for (const AgentConnection& agent : agents_) descriptors.push_back({.fd = agent.socket_.get(), .events = POLLIN});
}

void AgentHub::add_sources(std::vector<Source*>& sources) {
  for (AgentConnection& agent : agents_) sources.push_back(&agent);
}

void AgentHub::serve() {
  // Even an accept that finds nobody makes and frees a socket.
  polled_.clear();
  add_descriptors(polled_);
  if (poll(polled_.data(), polled_.size(), 0) == 0) return;
  while (Descriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    agents_.emplace_back(std::move(socket), attr_);
  }
  for (AgentConnection& agent : agents_) {
    while (!agent.closed_) {
      channel::Packet packet;
      channel::Attachments attachments;
      const channel::Received received = channel::receive_packet(agent.socket_, packet, attachments);
      if (received == channel::Received::kNothing) break;
      agent.closed_ = received == channel::Received::kClosed;
      if (!agent.closed_) handle(agent, packet, attachments);
    }
  }
}

void AgentHub::handle(AgentConnection& agent, const channel::Packet& packet, const channel::Attachments& attachments) {
  if (agent.shared_ == nullptr) {
    agent.closed_ = !welcome(agent, packet, attachments[0]);
  } else if (packet.type == PacketType::kFarewell) {
    agent.farewell_at_ = std::min(packet.time, now_ns());
  } else if (packet.type == PacketType::kProblem) {
    agent.has_given_up_ = true;
    notes_.push_back(fmt::format("The agent in JVM {} gave up: {}.", agent.pid(), packet.text.data()));
  }
}

bool AgentHub::welcome(AgentConnection& agent, const channel::Packet& hello, const Descriptor& memory) {
  if (hello.type != PacketType::kHello || !std::equal(secret_.begin(), secret_.end(), hello.text.begin())) return false;
  // A second copy of the library in one JVM has nothing to add.
  const auto is_twin = [&](const AgentConnection& other) {
    return other.pid() == agent.pid() && other.shared_ != nullptr && !other.closed_;
  };
  if (std::ranges::any_of(agents_, is_twin) || !agent.map_shared_memory(memory)) return false;
  agent.shares_thread_ids_ = hello.pid == agent.pid();
  served_.insert(agent.pid());
  channel::Attachments attachments;
  try {
    if (hello.wants_files != 0) {
      DumpFiles files = create_dump_files(jit_folder_, "", agent.pid());
      encode_marker(agent.record_, attr_, agent.pid(), hello.time, files.dump_path);
      attachments = {std::move(files.dump), std::move(files.side)};
    }
  } catch (const Error& error) {
    notes_.push_back(fmt::format("JVM {} has no dump: {}. {}", agent.pid(), error.what(), error.remedy()));
    return false;
  }
  return channel::send_packet(agent.socket_, {.type = PacketType::kWelcome}, attachments);
}

const channel::SharedMemory* AgentHub::shared_memory(uint32_t pid) const {
  for (const AgentConnection& agent : agents_) {
    if (agent.pid() == pid && agent.shared_ != nullptr && !agent.has_given_up_) return agent.shared_;
  }
  return nullptr;
}

void AgentHub::count_drops(const AgentConnection& agent) {
  if (agent.shared_ == nullptr || agent.shared_->ring.dropped() == 0) return;
  notes_.push_back(
      fmt::format("{} messages from JVM {} were dropped, so some threads may have the kernel's short names.",
                  agent.shared_->ring.dropped(), agent.pid()));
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
