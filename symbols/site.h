#pragma once

#include "base/bytes.h"

namespace jitprof::symbols {

/// Where an address lies in its function, or in its piece of JIT code.
struct Site {
  uint64_t offset = 0;  ///< from the start; 0 if the address has no name
  Bytes code;           ///< from the address on; empty in the kernel, in 32-bit files and where there is no code
};

}  // namespace jitprof::symbols
