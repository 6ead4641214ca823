#pragma once

#include <map>
#include <string>
#include <vector>

namespace jitprof::recorder {

/// Turns the names in /proc/TID/stack back into addresses.
class KernelStacks {
 public:
  /// Whether this process may read that file and the kernel's addresses, which takes CAP_SYS_ADMIN.
  static bool are_readable();

  /// Appends PERF_CONTEXT_KERNEL and the frames, leaf first, or nothing if one of them has no address.
  void append(std::string_view text, std::vector<uint64_t>& chain);

 private:
  uint64_t address_of(std::string_view place);

  std::string symbols_;
  std::map<std::string, uint64_t, std::less<>> addresses_;
};

}  // namespace jitprof::recorder
