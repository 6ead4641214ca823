#pragma once

// What identifies the running kernel. The recorder stores it, and the resolver compares it before it trusts kallsyms.

#include <cstdint>
#include <string>

namespace jitprof::symbols {

/// Raw bytes; empty if unknown.
std::string running_kernel_build_id();

/// The address of _text, which differs at each boot; 0 if kernel.kptr_restrict hides it.
uint64_t running_kernel_text_address();

}  // namespace jitprof::symbols
