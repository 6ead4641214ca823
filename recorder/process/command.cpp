#include "recorder/process/command.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/clock.h"
#include "base/text.h"

namespace jitprof::recorder {
namespace {

constexpr std::array kForwardedSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

/// Waits for a byte on `gate`, and answers with errno only if exec fails.
[[noreturn]] void become(const std::vector<std::string>& words, const Variables& variables, const Descriptor& gate) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  if (char go = 0; read(gate.get(), &go, 1) == 1) {
    execute(words);
    const int error = errno;
    send(gate.get(), &error, sizeof(error), MSG_NOSIGNAL);
  }
  _exit(127);
}

// A blocked signal arrives even if it is ignored, as SIGHUP is under nohup.
bool is_request_to_stop(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  return number == SIGINT || number == SIGTERM || number == SIGQUIT ||
         (number == SIGHUP && action.sa_handler != SIG_IGN);
}

}  // namespace

void execute(const std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

CommandError::CommandError(const std::string& program, int error_number)
    : Error(fmt::format("cannot start {}: {}", program, std::strerror(error_number)),
            error_number == ENOENT ? "Check the command's name and PATH."
                                   : "Check that it is a program that you may run."),
      status(error_number == ENOENT ? 127 : 126) {}

Command::Command(const std::vector<std::string>& words, const Variables& variables)
    : program_(words.empty() ? "" : words.front()) {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int number : kForwardedSignals) sigaddset(&taken, number);
  // The last two make a write fail instead of ending this process.
  for (const int number : {SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&taken, number);
  sigset_t original_mask;
  sigprocmask(SIG_BLOCK, &taken, &original_mask);
  signals_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  // If SIGCHLD were ignored, the kernel would discard the exit status.
  const sighandler_t original_on_child = signal(SIGCHLD, SIG_DFL);
  struct sigaction on_interrupt{};
  sigaction(SIGINT, nullptr, &on_interrupt);
  ignores_interrupt_ = on_interrupt.sa_handler == SIG_IGN;

  if (signals_ && words.empty()) return;

  std::array<int, 2> ends{};
  if (!signals_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("socketpair");
  gate_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw_system_error("fork");
  if (pid_ > 0) return;
  gate_ = Descriptor();
  signal(SIGCHLD, original_on_child);
  sigprocmask(SIG_SETMASK, &original_mask, nullptr);
  become(words, variables, other_end);
}

Command::~Command() {
  gate_ = Descriptor();
  if (pid_ > 0) wait();
}

void Command::start() {
  int error = 0;
  if (send(gate_.get(), "", 1, MSG_NOSIGNAL) != 1 || read(gate_.get(), &error, sizeof(error)) <= 0) return;
  throw CommandError(program_, error);
}

bool Command::ended() {
  for (signalfd_siginfo signal{}; !status_ && read(signals_.get(), &signal, sizeof(signal)) > 0;) {
    const int number = static_cast<int>(signal.ssi_signo);
    if (number == SIGUSR2 && keeps_user_signal_) {
      has_user_signal_ = true;
      continue;
    }
    was_interrupted_ |= is_request_to_stop(number);
    if (pid_ < 0) {
      if (was_interrupted_) status_ = 0;
      continue;
    }
    if (int status = 0; number == SIGCHLD && wait4(pid_, &status, WNOHANG, &usage_) == pid_) {
      status_ = shell_status(status);
    }
    // A terminal signals a command in our group itself, except that it tells only the session's leader when it closes.
    const bool command_has_it =
        signal.ssi_code == SI_KERNEL && getpgid(pid_) == getpgrp() && !(number == SIGHUP && getsid(0) == getpid());
    // A script's background job ignores SIGINT, and must still end.
    if (!command_has_it && std::ranges::count(kForwardedSignals, number) != 0) {
      kill(pid_, number == SIGINT && ignores_interrupt_ ? SIGTERM : number);
    }
  }
  return status_.has_value();
}

bool Command::take_user_signal() {
  keeps_user_signal_ = true;
  return std::exchange(has_user_signal_, false);
}

void Command::end_if_sleep() {
  if (base_name(program_) != "sleep" || ended()) return;
  kill(pid_, SIGKILL);
  wait();
  status_ = 0;
}

CpuTime Command::cpu_time() const {
  const auto nanoseconds = [](const timeval& time) { return time.tv_sec * kNsPerSecond + time.tv_usec * 1000; };
  return {.user_ns = nanoseconds(usage_.ru_utime), .system_ns = nanoseconds(usage_.ru_stime)};
}

int Command::wait() {
  if (pid_ < 0) return 0;
  for (pollfd waited{.fd = signals_.get(), .events = POLLIN}; !ended();) poll(&waited, 1, -1);
  return *status_;
}

}  // namespace jitprof::recorder
