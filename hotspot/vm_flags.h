#pragma once

// Needs no C++ runtime, so the agent compiles it in.

#include <string_view>

#include "hotspot/vm_layout.h"

namespace jitprof::hotspot {

/// One of the VM's -XX options.
struct VmFlag {
  uint64_t address = 0;  ///< of its value; 0 if this VM has no such flag
  bool is_default = true;
};

VmFlag find_flag(Memory& memory, const VmLayout& layout, std::string_view name);
bool is_flag_on(Memory& memory, const VmLayout& layout, std::string_view name, bool if_absent = false);

}  // namespace jitprof::hotspot
