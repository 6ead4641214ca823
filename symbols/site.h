#pragma once

#include "symbols/process_table.h"

namespace jitprof::symbols {

/// One compilation, stub or native function, as it lay in a process. Valid as long as its resolver.
struct MachineCode {
  Bytes bytes;  ///< empty if unknown; a file's function has the same data() in every process
  uint32_t elf_machine = 0;
  uint64_t address = 0;
  const JitCode* jit = nullptr;

  // Without `jit`, the code is in a file.
  Mapping mapping;
  bool is_image = false;
  uint64_t linked_address = 0;
};

/// Where an address lies in its function, or in its piece of JIT code.
struct Site {
  uint64_t offset = 0;  ///< from the start; 0 if the address has no name
  Bytes code;           ///< from the address on; empty in the kernel, in 32-bit files and where there is no code
  MachineCode whole;
};

}  // namespace jitprof::symbols
