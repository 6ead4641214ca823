#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jitprof::gate {

/// A process that the gate started, with its standard output and error in one pipe.
struct Child {
  pid_t pid = 0;
  Descriptor output;
  std::function<void(std::string_view)> on_output;
  std::optional<int> status;
};

/// Starts processes and sees to it that none outlives the gate: not a daemon, and not after Ctrl-C or an Error.
class Children {
 public:
  Children();
  ~Children();

  /// The child lasts until stop_all().
  Child& start(const std::vector<std::string>& words, std::function<void(std::string_view)> on_output);

  /// Passes on output until `child` has ended or the time has come, and returns whether it has ended.
  /// Throws Error if the gate is told to stop.
  bool wait_for(const Child& child, uint64_t until_ns);

  /// Asks, and then forces, all that runs under `root` to end.
  void stop_under(pid_t root);
  void stop_all();

 private:
  /// False if a signal asks the gate to stop.
  bool pump(uint64_t until_ns);
  void reap();

  Descriptor signals_;
  bool is_interrupted_ = false;
  sigset_t original_mask_{};
  std::vector<std::unique_ptr<Child>> children_;
};

/// All living processes under `root`, parents first.
std::vector<pid_t> descendants_of(pid_t root);

}  // namespace jitprof::gate
