#pragma once

#include "gate/children.h"
#include "gate/launcher.h"

namespace jitprof::gate {

/// One run of a command or service under `jitprof record`. Its output goes to a log beside the recording.
class Launch {
 public:
  Launch(const LaunchOptions& options, Children& children, std::string command, const std::string& stem);
  /// Stops all that it started.
  ~Launch() { children_.stop_all(); }

  /// Both throw Error. A command that is held back is stopped for two fifths of the time, in short slices.
  LaunchLog run_command(bool holds_back = false);
  LaunchLog run_service();

  const std::string& recording() const { return recording_; }

 private:
  Child& start(const std::vector<std::string>& words, WorkReader* reader);
  Child& start_recorder(WorkReader* reader);
  uint64_t deadline() const;
  /// Returns its status.
  int await(const Child& child, const std::string& command);
  void require_success(const Child& child, const std::string& command);
  void hold_back();
  void await_readiness();
  void require_running_service() const;
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const;

  Moment now() const;
  LaunchLog log_of(WorkReader& reader, Moment start, std::optional<Moment> end);

  const LaunchOptions& options_;
  Children& children_;
  std::string command_;
  std::string recording_;
  std::string log_path_;
  Descriptor log_;
  std::string last_output_;
  Child* recorder_ = nullptr;
  uint64_t work_file_changed_at_ = 0;
};

}  // namespace jitprof::gate
