#include "browser/fatal_signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace jitprof::browser {
namespace {

constexpr std::array kFatalSignals = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE, SIGUSR1,
                                      SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};

std::atomic<const OnFatalSignal*> latest = nullptr;
/// For a handler that runs because the usual stack has overflowed.
std::array<char, 1 << 16> handler_stack;

}  // namespace

OnFatalSignal::OnFatalSignal(void (*tidy)()) : tidy_(tidy), earlier_(latest) {
  latest = this;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handle;
  action.sa_flags = SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int number : kFatalSignals) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

OnFatalSignal::~OnFatalSignal() { latest = earlier_; }

void OnFatalSignal::handle(int number) {
  for (const OnFatalSignal* one = latest.exchange(nullptr); one != nullptr; one = one->earlier_) one->tidy_();
  signal(number, SIG_DFL);
  raise(number);
  sigset_t only{};
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  // A container's first process survives its own signals.
  _exit(128 + number);
}

}  // namespace jitprof::browser
