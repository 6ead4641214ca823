#include "recorder/agents/attach.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <xxhash.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/clock.h"
#include "base/encoder.h"
#include "base/file.h"
#include "base/text.h"
#include "channel/invitation.h"
#include "channel/socket.h"
#include "recorder/agents/agent_loading.h"
#include "recorder/process/mapped_file.h"

namespace jitprof::recorder {
namespace {

constexpr uint64_t kAnswerLimit = 5 * kNsPerSecond;
constexpr size_t kLongestAnswer = 4096;

/// Makes this thread the JVM's user for a while. Old JVMs answer nobody else, and whatever the JVM has done to its own
/// files, we can then do nothing to them that it could not.
class BorrowedIdentity {
 public:
  explicit BorrowedIdentity(const TaskStatus& status) {
    if (become(status.user(), status.group())) return;
    const int error = errno;
    restore();
    throw Error(fmt::format("cannot act as user {} of JVM {}: {}", status.user(), status.pid(), std::strerror(error)),
                "Run jitprof as that user, or with the capabilities SETUID and SETGID.");
  }
  BorrowedIdentity(const BorrowedIdentity&) = delete;
  ~BorrowedIdentity() { restore(); }

 private:
  static bool become(uid_t user, gid_t group) {
    return syscall(SYS_setresgid, -1, group, -1) == 0 && syscall(SYS_setresuid, -1, user, -1) == 0;
  }
  void restore() const {
    syscall(SYS_setresuid, -1, user_, -1);
    syscall(SYS_setresgid, -1, group_, -1);
  }

  uid_t user_ = geteuid();
  gid_t group_ = getegid();
};

/// The JVM's /tmp, whatever its java.io.tmpdir says. Files that are made through it are removed at its end.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(uint32_t pid) : pid_(pid), folder_(find_in_root_of(pid, "/tmp")) {
    if (!folder_ || fstatvfs(folder_.get(), &system_) != 0) throw file_error("open", shown(""), errno);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    for (const std::string& name : made_) unlinkat(folder_.get(), name.c_str(), 0);
  }

  bool is_read_only() const { return (system_.f_flag & ST_RDONLY) != 0; }
  bool is_noexec() const { return (system_.f_flag & ST_NOEXEC) != 0; }
  std::string shown(std::string_view name) const { return fmt::format("/proc/{}/root/tmp/{}", pid_, name); }

  Descriptor find(const std::string& name) const {
    return Descriptor(openat(folder_.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }

  /// False if the name is taken.
  bool create(const std::string& name, Bytes content) {
    const Descriptor file(openat(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500));
    if (!file && errno == EEXIST) return false;
    if (!file) throw file_error("create", shown(name), errno);
    made_.push_back(name);
    write_bytes(file, shown(name), content);
    return true;
  }

  Descriptor listen(const channel::Token& name) {
    const channel::SocketAddress address = channel::address_in(path_of(folder_), name);
    Descriptor listener = channel::listen_on(address);
    if (!listener) throw file_error("create a socket in", shown(""), errno);
    made_.emplace_back(base_name(address.address.sun_path));
    return listener;
  }

 private:
  uint32_t pid_;
  Descriptor folder_;
  struct statvfs system_{};
  std::vector<std::string> made_;
};

class Attachment {
 public:
  Attachment(const AttachTarget& target, const channel::Invitation& invitation)
      : target_(target),
        invitation_(invitation),
        status_(target.pid()),
        agent_path_(agent_folder() + (target.jvm().uses_musl ? "/musl" : "") + "/libprofjvmti.so"),
        agent_(agent_path_),
        root_(find_in_root_of(target.pid(), "/")),
        folder_(target.pid()),
        identity_(status_) {}

  Descriptor run(const std::function<void()>& before_touching) {
    if (folder_.is_read_only()) {
      throw Error(fmt::format("JVM {} has a read-only /tmp, where an attach needs a socket", target_.pid()),
                  "Mount a writable /tmp: docker run --tmpfs /tmp:exec, or an emptyDir volume in Kubernetes.");
    }
    const std::string library = place_agent();
    const Descriptor listener = folder_.listen(invitation_.name);
    Descriptor jvm = connect_to_jvm();
    if (!jvm) target_.await_readiness_for_signal();
    before_touching();
    if (!jvm) jvm = start_attach_listener();
    const channel::InvitationText options = channel::encode_invitation(invitation_);
    judge(ask(jvm, {"1", "load", library, "true", {options.data(), options.size()}}));
    // The agent has connected before it returned.
    while (Descriptor socket{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
      if (is_from_jvm(socket)) return socket;
    }
    throw Error(fmt::format("the agent in JVM {} did not connect", target_.pid()), "Try again.");
  }

 private:
  bool is_from_jvm(const Descriptor& socket) const {
    return static_cast<uint32_t>(channel::peer_of(socket).pid) == target_.pid();
  }

  /// Returns the path by which the JVM can load it.
  std::string place_agent() {
    const Descriptor installed = find_under(path_of(root_), agent_path_);
    const bool is_ours = is_same_file(installed, agent_path_);
    if (is_ours && Descriptor(open(path_of(installed).c_str(), O_RDONLY | O_CLOEXEC))) return agent_path_;
    if (folder_.is_noexec()) {
      throw Error(
          fmt::format("JVM {} has a noexec /tmp, from which it cannot load the agent", target_.pid()),
          fmt::format("Mount it with exec (docker run --tmpfs /tmp:exec), or let the JVM read {}.", agent_path_));
    }
    // A library is loaded once for each name and never unloaded, so each attach tries the same names in turn.
    const uint64_t hash = XXH3_64bits(agent_.bytes().data(), agent_.bytes().size());
    for (int attempt = 0; attempt < 100; ++attempt) {
      const std::string name = fmt::format(".jitprof-{}-{:x}-{}.so", status_.inner_id(), hash, attempt);
      if (folder_.create(name, agent_.bytes())) return "/tmp/" + name;
    }
    throw file_error("create", folder_.shown(".jitprof-*.so"), EEXIST);
  }

  /// Not open if the JVM does not listen. Anyone may have put a socket in its place.
  Descriptor connect_to_jvm() const {
    const std::string name = fmt::format(".java_pid{}", status_.inner_id());
    const Descriptor place = folder_.find(name);
    sockaddr_un address{.sun_family = AF_UNIX};
    std::ranges::copy(path_of(place), address.sun_path);
    Descriptor jvm(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (struct stat file{}; fstat(place.get(), &file) != 0 || !S_ISSOCK(file.st_mode)) return {};
    if (connect(jvm.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
      // Its queue is full of others that it has not answered.
      if (errno == EAGAIN) throw silence();
      return {};
    }
    if (is_from_jvm(jvm)) return jvm;
    throw Error(fmt::format("{} belongs to another process than JVM {}", folder_.shown(name), target_.pid()),
                "Give each container a /tmp of its own.");
  }

  Descriptor start_attach_listener() {
    // Without this file, the signal would print a thread dump.
    folder_.create(fmt::format(".attach_pid{}", status_.inner_id()), {});
    long result = syscall(SYS_pidfd_send_signal, target_.handle().get(), SIGQUIT, nullptr, 0);
    // Before Linux 5.1, and under older container profiles.
    if (result != 0 && errno != ESRCH && faccessat(target_.handle().get(), "status", F_OK, 0) == 0) {
      result = kill(static_cast<pid_t>(target_.pid()), SIGQUIT);
    }
    if (result != 0) {
      throw Error(fmt::format("cannot signal JVM {}: {}", target_.pid(), std::strerror(errno)), "Check that it runs.");
    }
    for (const uint64_t limit = now_ns() + kAnswerLimit; now_ns() < limit;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      if (Descriptor jvm = connect_to_jvm()) return jvm;
    }
    throw silence();
  }

  std::string ask(const Descriptor& jvm, std::initializer_list<std::string_view> words) const {
    Encoder request;
    for (const std::string_view word : words) request.c_string(word);
    send(jvm.get(), request.view().data(), request.size(), MSG_NOSIGNAL);
    std::string answer;
    for (const uint64_t limit = now_ns() + kAnswerLimit; answer.size() < kLongestAnswer;) {
      pollfd waited{.fd = jvm.get(), .events = POLLIN};
      if (poll(&waited, 1, static_cast<int>((limit - std::min(limit, now_ns())) / kNsPerMs)) == 0) throw silence();
      std::array<char, 512> part{};
      const ssize_t size = read(jvm.get(), part.data(), part.size());
      if (size <= 0) break;
      answer.append(part.data(), size);
    }
    return answer;
  }

  // A status, then what Agent_OnAttach returned: bare on JDK 8, and later after a label. An error's text may stand
  // there.
  void judge(const std::string& answer) const {
    constexpr std::string_view kLabel = "return code: ";
    const std::vector<std::string_view> lines = split(answer, "\n");
    std::string_view result = lines.size() > 1 ? lines[1] : "";
    if (result.starts_with(kLabel)) result.remove_prefix(kLabel.size());
    const uint32_t pid = target_.pid();
    if (result == "0" && lines[0] == "0") return;
    if (result == std::to_string(channel::kBusy)) {
      throw Error(fmt::format("the agent in JVM {} is serving another jitprof", pid), "Wait for that one to end.");
    }
    if (result == std::to_string(channel::kBadInvitation)) {
      throw Error(fmt::format("JVM {} has the agent of another jitprof release", pid),
                  "Use that release, or restart the JVM.");
    }
    if (result == std::to_string(channel::kRecorderUnreachable)) {
      throw Error(fmt::format("the agent in JVM {} cannot set up its channel", pid),
                  "Check the JVM's limits on open files, file size and threads.");
    }
    std::string words;
    for (const std::string_view line : lines) words += fmt::format(" {}", line);
    throw Error(fmt::format("JVM {} did not load the agent, and answered:{}", pid, words),
                "Start it under jitprof record.");
  }

  Error silence() const {
    return {fmt::format("JVM {} did not answer within {} s; it may be hung, frozen or in a long pause", target_.pid(),
                        kAnswerLimit / kNsPerSecond),
            "Try again later."};
  }

  const AttachTarget& target_;
  const channel::Invitation& invitation_;
  TaskStatus status_;
  std::string agent_path_;
  MappedFile agent_;
  // Its user cannot get at these through /proc if it has a user namespace.
  Descriptor root_;
  TemporaryFolder folder_;
  BorrowedIdentity identity_;
};

}  // namespace

Descriptor attach_agent(const AttachTarget& target, const channel::Invitation& invitation,
                        const std::function<void()>& before_touching) {
  target.check_attachable();
  return Attachment(target, invitation).run(before_touching);
}

}  // namespace jitprof::recorder
