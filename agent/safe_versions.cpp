#include "agent/safe_versions.h"

#include <array>
#include <charconv>

namespace jitprof::agent {

// The sweeper could free a method whose event was still queued: JDK-8173361 and JDK-8212160, mended in 14 and
// 11.0.10. JDK 8 also needs JDK-8305165, from 8u382. It calls itself "25.UPDATE-bBUILD", and JDK 7 "24.UPDATE-bBUILD".
bool has_safe_load_events(std::string_view vm_version) {
  std::array<int, 3> numbers{};
  const char* const end = vm_version.data() + vm_version.size();
  const char* next = vm_version.data();
  for (int& number : numbers) {
    next = std::from_chars(next, end, number).ptr;
    if (next == end || *next != '.') break;
    ++next;
  }
  const auto [major, minor, update] = numbers;
  if (minor > 0 && (major == 24 || major == 25)) return major == 25 && minor >= 382;
  if (major == 11) return update >= 10;
  return major < 9 || major >= 14;
}

}  // namespace jitprof::agent
