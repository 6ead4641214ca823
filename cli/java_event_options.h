#pragma once

#include "cli/verb.h"
#include "recorder/record_options.h"

namespace jitprof::cli {

/// The options of `record -e alloc` and `-e lock`.
class JavaEventOptions {
 public:
  /// They point into this object.
  std::vector<Option> options();
  /// For options that are otherwise complete. Throws Error.
  void apply_to(recorder::RecordOptions& options) const;

 private:
  std::string alloc_interval_;
  bool only_live_ = false;
  std::string lock_threshold_;
};

}  // namespace jitprof::cli
