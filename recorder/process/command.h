#pragma once

#include <sys/resource.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "recorder/process/process_times.h"

namespace jitprof::recorder {

using Variables = std::map<std::string, std::string>;

/// The command could not be executed. As in a shell, `status` is 127 if it was not found, else 126.
struct CommandError : Error {
  CommandError(const std::string& program, int error_number);
  int status;
};

/// Replaces this process, finding the program on PATH. Returns, with errno set, only if that fails.
void execute(const std::vector<std::string>& words);

/// A status from wait() as a shell gives it: 128 + N after signal N.
int shell_status(int wait_status);

/// The user's command. It is forked at once and held before exec, so that events can be opened on it.
/// While it lives, this process takes the signals that would end it, and passes them on.
/// With no words, nothing is started, and such a signal counts as its end.
class Command {
 public:
  /// `variables` are added to its environment.
  Command(const std::vector<std::string>& words, const Variables& variables);
  /// Waits for a command that is running: no failure of ours may end it.
  ~Command();

  pid_t pid() const { return pid_; }

  /// Throws CommandError.
  void start();

  /// Readable when ended() has something to do.
  const Descriptor& signals() const { return signals_; }
  bool ended();
  /// Whether a signal such as SIGINT has come, whatever the command made of it.
  bool was_interrupted() const { return was_interrupted_; }
  /// From now on SIGUSR2 is this process's own. Returns whether one came since the last call.
  bool take_user_signal();
  /// Ends a command that only marks time.
  void end_if_sleep();
  /// Returns its shell_status().
  int wait();

  /// Zero until it has ended; includes the children that it waited for.
  CpuTime cpu_time() const;

 private:
  std::string program_;
  pid_t pid_ = -1;
  Descriptor signals_;
  Descriptor gate_;
  bool ignores_interrupt_ = false;
  bool was_interrupted_ = false;
  bool keeps_user_signal_ = false;
  bool has_user_signal_ = false;
  std::optional<int> status_;
  rusage usage_{};
};

}  // namespace jitprof::recorder
