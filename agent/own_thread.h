#pragma once

#include <pthread.h>

#include <csignal>

namespace jitprof::agent {

/// Runs `(owner.*Run)()` on a detached thread that the JVM does not know. Returns 0 or the errno value.
template <auto Run, typename Owner>
int start_own_thread(Owner& owner) {
  // The thread inherits this mask: it takes none of the JVM's signals, and SIGXFSZ cannot kill the process.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto body = [](void* self) -> void* {
    pthread_setname_np(pthread_self(), "jitprof agent");
    (static_cast<Owner*>(self)->*Run)();
    return nullptr;
  };
  pthread_t thread{};
  const int error = pthread_create(&thread, nullptr, body, &owner);
  if (error == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

}  // namespace jitprof::agent
