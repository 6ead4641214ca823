#pragma once

// Shell commands around tests/java/Service.java, and what its recordings must hold.

#include "tests/support/jdks.h"
#include "tests/support/stacks.h"

namespace jitprof::test {

inline constexpr const char* kWorkerName = "request-worker-with-a-long-name";

/// Starts it in the background as $JVM and waits until it is busy. `java` ends with the JVM's options.
std::string start_service(const std::string& java);
/// Stops it, and fails the command unless it ends well. Its streams are then in the files "out" and "err".
inline constexpr const char* kStopService = "\ntouch stop; wait $JVM";

/// Comes before a command to refuse it perf_event_open.
std::string without_perf_events();

/// The samples of a thread whose stacks have a frame of this name, or all of the thread's.
uint64_t samples_under(const Stacks& stacks, std::string_view thread, std::string_view frame = "");

/// Checks that the worker was sampled under its whole name, with whole and named stacks.
void check_worker(const Stacks& stacks);

}  // namespace jitprof::test
