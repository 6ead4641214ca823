#pragma once

#include "cli/verb.h"
#include "recorder/events/scope.h"

namespace jitprof::cli {

/// -p, -t, -a, -C and -G, which record, stat and top share.
class ScopeOptions {
 public:
  /// They point into this object.
  std::vector<Option> options();
  /// Throws Error if they contradict each other or name something that does not exist.
  recorder::Scope scope() const;

 private:
  std::vector<std::string> pids_;
  std::vector<std::string> tids_;
  bool all_cpus_ = false;
  std::vector<std::string> cpus_;
  std::vector<std::string> cgroups_;
};

}  // namespace jitprof::cli
