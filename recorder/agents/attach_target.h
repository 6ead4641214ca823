#pragma once

#include "base/descriptor.h"
#include "hotspot/vm_layout.h"
#include "recorder/process/jvm_list.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {

/// What can be learnt of a JVM without its noticing, to judge whether an attach is needed, possible and safe.
class AttachTarget {
 public:
  explicit AttachTarget(RunningJvm jvm);

  const RunningJvm& jvm() const { return jvm_; }
  uint32_t pid() const { return jvm_.pid; }
  /// Its folder in /proc, which stays tied to it even if its pid is reused.
  const Descriptor& handle() const { return handle_; }

  bool has_readable_memory() const { return has_readable_memory_; }
  /// From JDK 21, loading an agent prints a warning, unless an option allows it.
  bool warns_of_agents() const { return warns_of_agents_; }
  bool has_virtual_threads() const { return has_virtual_threads_; }
  bool can_sample_allocations() const { return can_sample_allocations_; }

  /// Throws Error if its options, or who we are, rule an attach out.
  void check_attachable() const;
  /// Returns once SIGQUIT is sure to start its attach listener and not to end it. Throws Error.
  void await_readiness_for_signal() const;

 private:
  void read_options(hotspot::Memory& memory, const hotspot::VmLayout& layout);
  void read_options_as_text();

  RunningJvm jvm_;
  Descriptor handle_;
  bool is_hotspot_ = false;
  bool has_started_ = jvm_.has_code_cache;
  bool has_readable_memory_ = false;
  bool warns_of_agents_ = false;
  bool has_virtual_threads_ = false;
  bool can_sample_allocations_ = true;
  bool disables_attach_ = false;
  bool disables_agents_ = false;
  bool reduces_signals_ = false;
};

}  // namespace jitprof::recorder
