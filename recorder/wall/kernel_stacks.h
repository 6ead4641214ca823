#pragma once

#include <map>
#include <string>
#include <vector>

namespace jitprof::recorder {

/// Turns the names in /proc/TID/stack back into addresses.
class KernelStacks {
 public:
  /// Reads the kernel's symbols now, since that takes long enough to lose samples later.
  explicit KernelStacks(bool are_wanted);

  /// Whether they are wanted, and this process may read that file and the kernel's addresses, as root may.
  bool are_on() const { return !symbols_.empty(); }

  /// Appends PERF_CONTEXT_KERNEL and the frames, leaf first, or nothing if one of them has no address.
  void append(std::string_view text, std::vector<uint64_t>& chain);

 private:
  uint64_t address_of(std::string_view place);

  std::string symbols_;
  std::map<std::string, uint64_t, std::less<>> addresses_;
};

}  // namespace jitprof::recorder
