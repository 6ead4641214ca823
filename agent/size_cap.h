#pragma once

#include "agent/dump_folder.h"
#include "agent/generation_copier.h"

namespace jitprof::agent {

/// Keeps the agent's own files under `maxsize=`. Two generations exist during a renewal, so one gets half of that.
class SizeCap {
 public:
  /// No cap, as for the recorder's files.
  SizeCap() = default;
  SizeCap(DumpFolder folder, uint64_t max_size);

  /// How many bytes of methods may be numbered in one go. A renewal cannot drop those, and they are in memory too.
  size_t method_allowance() const;

  /// Whether the files must be renewed before they get `added` bytes more.
  bool is_due(const DumpFiles& files, uint64_t added) const { return size_with(files, added) > due_at_; }
  /// Whether they may get that much during a renewal.
  bool has_room(const DumpFiles& files, uint64_t added) const { return size_with(files, added) <= due_at_ / 7 * 8; }

  /// Replaces the files, which began at `dump_time`, by a smaller generation. Returns 0 or the errno value.
  int renew(DumpFiles& files, uint64_t dump_time, GenerationCopier::Interlude interlude, void* owner);

 private:
  static uint64_t size_with(const DumpFiles& files, uint64_t added);
  uint64_t usual_limit() const { return max_size_ / 16 * 7; }
  void plan_next_renewal(uint64_t size);

  DumpFolder folder_;
  uint64_t max_size_ = UINT64_MAX;
  uint64_t due_at_ = UINT64_MAX;
  uint64_t complete_from_ = 0;
  bool has_warned_ = false;
};

}  // namespace jitprof::agent
