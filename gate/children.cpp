#include "gate/children.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>

#include "base/clock.h"
#include "base/error.h"
#include "recorder/process/command.h"
#include "recorder/process/proc_files.h"
#include "recorder/process/process_times.h"

namespace jitprof::gate {
namespace {

constexpr uint64_t kTimeToEnd = 5 * kNsPerSecond;
constexpr uint64_t kTimeToDie = 5 * kNsPerSecond;
constexpr uint64_t kLookInterval = 10 * kNsPerMs;

void read_output(Child& child) {
  std::array<char, 16384> block;
  const ssize_t size = read(child.output.get(), block.data(), block.size());
  if (size > 0) return child.on_output({block.data(), static_cast<size_t>(size)});
  child.output = Descriptor();
}

}  // namespace

std::vector<pid_t> descendants_of(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const uint32_t pid : recorder::running_processes()) {
    if (const auto parent = recorder::parent_of(pid)) children.emplace(*parent, pid);
  }
  std::vector<pid_t> found{root};
  for (size_t next = 0; next < found.size(); ++next) {
    while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
  }
  return {found.begin() + 1, found.end()};
}

// As a subreaper, the gate stays the ancestor of processes that detach themselves.
Children::Children() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);
  sigset_t taken;
  sigemptyset(&taken);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) sigaddset(&taken, number);
  // A blocked signal arrives even if it is ignored, as this one is under nohup.
  if (struct sigaction action{}; sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
    sigdelset(&taken, SIGHUP);
  sigprocmask(SIG_BLOCK, &taken, &original_mask_);
  signals_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw_system_error("signalfd");
}

Children::~Children() {
  stop_all();
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

Child& Children::start(const std::vector<std::string>& words, std::function<void(std::string_view)> on_output) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("pipe");
  Descriptor output(ends[0]);
  const Descriptor write_end(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) throw_system_error("fork");
  if (pid > 0) return *children_.emplace_back(new Child{pid, std::move(output), std::move(on_output)});
  // In a group of its own it gets no Ctrl-C, so the gate can stop things in order. It ends even if the gate is killed.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(write_end.get(), STDOUT_FILENO);
  dup2(write_end.get(), STDERR_FILENO);
  recorder::execute(words);
  _exit(127);
}

void Children::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    for (const auto& child : children_) {
      if (child->pid == pid && !child->status) child->status = recorder::shell_status(status);
    }
  }
}

bool Children::pump(uint64_t until_ns) {
  std::vector<pollfd> waited;
  std::vector<Child*> open;
  for (const auto& child : children_) {
    if (!child->output) continue;
    open.push_back(child.get());
    waited.push_back({.fd = child->output.get(), .events = POLLIN});
  }
  waited.push_back({.fd = signals_.get(), .events = POLLIN});
  const timespec limit = to_timespec(until_ns - std::min(until_ns, now_ns()));
  ppoll(waited.data(), waited.size(), &limit, nullptr);
  for (size_t i = 0; i < open.size(); ++i) {
    if (waited[i].revents != 0) read_output(*open[i]);
  }
  bool goes_on = true;
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof(signal)) > 0;)
    goes_on &= signal.ssi_signo == SIGCHLD;
  reap();
  is_interrupted_ |= !goes_on;
  return goes_on;
}

bool Children::wait_for(const Child& child, uint64_t until_ns) {
  // A daemon may hold the pipe open for ever, so only what is there when the child ends is read.
  constexpr int kBlocksInPipe = 8;
  for (int last_reads = kBlocksInPipe; last_reads > 0; last_reads -= child.status ? 1 : 0) {
    if (!child.status && now_ns() >= until_ns) return false;
    if (is_interrupted_ || !pump(child.status ? 0 : until_ns))
      throw Error("the gate was interrupted", "All that it started is stopped.");
  }
  return true;
}

void Children::stop_under(pid_t root) {
  const uint64_t asked_at = now_ns();
  std::vector<pid_t> asked;
  for (std::vector<pid_t> left;
       !(left = descendants_of(root)).empty() && now_ns() < asked_at + kTimeToEnd + kTimeToDie;) {
    for (const pid_t pid : left) {
      if (now_ns() > asked_at + kTimeToEnd) kill(pid, SIGKILL);
      if (std::ranges::count(asked, pid) != 0) continue;
      asked.push_back(pid);
      kill(pid, SIGTERM);
      kill(pid, SIGCONT);
    }
    // Ctrl-C here means now.
    if (!pump(now_ns() + kLookInterval)) std::ranges::for_each(left, [](pid_t pid) { kill(pid, SIGKILL); });
  }
}

void Children::stop_all() {
  for (const auto& child : children_) child->on_output = [](std::string_view) {};
  stop_under(getpid());
  reap();
  children_.clear();
}

}  // namespace jitprof::gate
