#include "tests/hotspot/watched_jvm.h"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "base/file.h"
#include "symbols/elf_file.h"

namespace jitprof::test {

WatchedJvm::WatchedJvm(const Jdk& jdk, const std::string& options) {
  const std::string command = fmt::format(
      "cd {}; AGENT={}; exec {}-XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions "
      "-XX:+PerfDisableSharedMem {} Watched 2>errors",
      quote(scratch.path()), quote(build_path("libprofjvmti.so")), jdk.java(), options);
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  socket_ = Descriptor(ends[0]);
  pid_ = fork();
  if (pid_ == 0) {
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    execlp("bash", "bash", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  close(ends[1]);
  REQUIRE(pid_ > 0);
  await_answer();
  open_jvm();
}

WatchedJvm::~WatchedJvm() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void WatchedJvm::open_jvm() {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid_)).value();
  const size_t name_end = maps.find("/libjvm.so\n") + std::string_view("/libjvm.so").size();
  const size_t line_start = maps.rfind('\n', name_end - 1) + 1;
  const std::string line = maps.substr(line_start, name_end - line_start);
  struct Library {
    symbols::ElfFile file;
    uint64_t start;
  } library{symbols::ElfFile::open(line.substr(line.find('/'))).value(), std::stoull(line, nullptr, 16)};
  const auto lookup = [](void* context, const char* name) -> uint64_t {
    const auto& [file, start] = *static_cast<Library*>(context);
    return start + file.exported_symbol(name).value();
  };
  memory.emplace(pid_);
  jvm = hotspot::Jvm::open(*memory, hotspot::read_vm_layout(*memory, lookup, &library));
  REQUIRE(jvm.value().has_started());
  if (const auto address = library.file.local_symbol("_ZN12StubCodeDesc5_listE")) stub_list = library.start + *address;
}

void WatchedJvm::await_answer() {
  for (char next = 0; next != '\n';) {
    if (read(socket_.get(), &next, 1) != 1) FAIL("the JVM ended: ", scratch.read("errors"));
  }
  if (memory) memory->refresh();
}

void WatchedJvm::start(const std::string& command) {
  const std::string line = command + '\n';
  REQUIRE(send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL) == std::ssize(line));
}

bool WatchedJvm::is_done() {
  pollfd answer{.fd = socket_.get(), .events = POLLIN};
  if (poll(&answer, 1, 0) == 0) return false;
  await_answer();
  return true;
}

void WatchedJvm::run(const std::string& command) {
  start(command);
  await_answer();
}

}  // namespace jitprof::test
