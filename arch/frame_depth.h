#pragma once

#include <functional>
#include <optional>
#include <span>

#include "arch/x86_64.h"

namespace jitprof::arch {

/// How far below the frame pointer a function's stack pointer is at `pc`, given that they are equal at `start`.
/// Nullopt unless every way through the function agrees, as it does not with alloca or a realigned stack.
std::optional<uint32_t> frame_depth_at(uint64_t pc, uint64_t start,
                                       const std::function<bool(uint64_t address, std::span<uint8_t> out)>& read);

}  // namespace jitprof::arch
