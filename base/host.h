#pragma once

// What depends on the architecture that jitprof was built for.

#include <elf.h>

#include <cstdint>

namespace jitprof {

#if defined(__x86_64__)

inline constexpr uint32_t kHostMachine = EM_X86_64;
/// Whether unwind/ knows this architecture. If not, the kernel follows frame pointers.
inline constexpr bool kHostHasUnwinder = true;

inline uint64_t read_cycle_counter() { return __builtin_ia32_rdtsc(); }

#elif defined(__aarch64__)

inline constexpr uint32_t kHostMachine = EM_AARCH64;
inline constexpr bool kHostHasUnwinder = false;

inline uint64_t read_cycle_counter() {
  uint64_t count = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
}

#else
#error "jitprof runs on x86-64 and aarch64"
#endif

}  // namespace jitprof
