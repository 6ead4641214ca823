#pragma once

#include <functional>
#include <memory>

#include "gate/launch_log.h"

namespace jitprof::gate {

struct WorkPatterns {
  /// A line that says how much work was done; its first group is the number. Such lines add up.
  std::string work;
  /// The line that ends the warm-up.
  std::string warm;
};

/// A time, and the CPU time that the command had used by then.
struct Moment {
  uint64_t time_ns = 0;
  uint64_t cpu_ns = 0;
};

/// Reads a command's output as it comes, and finds which parts of the launch count and how much work they did.
class WorkReader {
 public:
  /// Throws Error for a pattern that is none. With `is_load`, the summaries of wrk, hey and ab are understood.
  WorkReader(const WorkPatterns& patterns, bool is_load, std::function<Moment()> now);
  ~WorkReader();

  void feed(std::string_view output);

  /// `start` and `end` bound the launch, or the load. Throws Error if a pattern never matched or requests failed.
  std::vector<Window> finish(Moment start, Moment end);

 private:
  struct Patterns;

  void read_line(std::string_view line);
  void read_load_line(std::string_view line);
  void read_jmh_line(std::string_view line);

  std::unique_ptr<Patterns> patterns_;
  bool is_load_;
  std::function<Moment()> now_;
  std::string unfinished_line_;
  std::optional<Moment> warm_;
  double work_ = 0;
  std::string failed_requests_;

  bool is_jmh_ = false;
  std::string benchmark_;
  double threads_ = 1;
  Moment iteration_start_;
  std::vector<Window> iterations_;
};

/// A positive number, as a program prints or a person saves it. Throws Error, naming `source`.
double parse_work(std::string_view text, std::string_view source);

}  // namespace jitprof::gate
