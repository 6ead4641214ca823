#pragma once

#include "base/host.h"
#include "cli/java_event_options.h"
#include "cli/verb.h"
#include "recorder/record_options.h"

namespace jitprof::cli {

/// -e, -F, -c, -g, --call-graph, --agent and the options of Java events, which record and top share.
class SamplingOptions {
 public:
  /// They point into this object.
  std::vector<Option> options();
  /// Sets the events, the sampling and the agent's use. The scope and chunks must be set. Throws Error.
  void apply(recorder::RecordOptions& options) const;

 private:
  recorder::Sampling sampling_of(uint64_t default_frequency) const;

  std::vector<std::string> events_;
  std::optional<uint64_t> frequency_;
  std::optional<uint64_t> period_;
  bool stacks_ = false;
  std::string call_graph_ = kHostHasUnwinder ? "dwarf" : "fp";
  std::string agent_ = "auto";
  JavaEventOptions java_events_;
};

}  // namespace jitprof::cli
