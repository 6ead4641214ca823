#include "hotspot/vm_flags.h"

#include <algorithm>
#include <array>

namespace jitprof::hotspot {
namespace {

/// A VM has under 2,000 flags; the limit only stops a walk through garbage.
constexpr uint64_t kMaxFlags = 10'000;
/// These bits say who set the flag, and are 0 if nobody did.
constexpr uint64_t kOriginMask = 15;

}  // namespace

VmFlag find_flag(Memory& memory, const VmLayout& layout, std::string_view name) {
  std::array<char, 80> text{};
  if (name.size() >= text.size()) return {};
  uint64_t flag = memory.static_field(layout.flags);
  for (uint64_t left = std::min(memory.static_field(layout.flag_count), kMaxFlags); left > 0; --left) {
    // The last entry has no name.
    const uint64_t found = memory.field(flag, layout.flag_name);
    if (found != 0 && memory.read(found, text.data(), name.size() + 1) && name == text.data()) {
      return {.address = memory.field(flag, layout.flag_address),
              .is_default = (memory.field(flag, layout.flag_bits) & kOriginMask) == 0};
    }
    flag += layout.flag_size;
  }
  return {};
}

bool is_flag_on(Memory& memory, const VmLayout& layout, std::string_view name, bool if_absent) {
  const uint64_t address = find_flag(memory, layout, name).address;
  return address == 0 ? if_absent : memory.value<uint8_t>(address) != 0;
}

}  // namespace jitprof::hotspot
