#pragma once

#include "tests/support/stacks.h"

namespace jitprof::test {

/// A shell command that runs `script` where tracefs is mounted, whether or not it is outside.
inline std::string with_tracefs(const std::string& script) {
  return in_namespaces("set -e; [ -d /sys/kernel/tracing/events ] || mount -t tracefs nodev /sys/kernel/tracing\n" +
                       script);
}

inline bool has_tracepoints() {
  static const bool has =
      Scratch().run(with_tracefs("cat /sys/kernel/tracing/events/syscalls/sys_enter_read/id")).status == 0;
  return has;
}

}  // namespace jitprof::test
