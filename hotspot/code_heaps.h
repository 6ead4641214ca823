#pragma once

// Needs no C++ runtime, so the agent compiles it in.

#include <array>

#include "hotspot/vm_layout.h"

namespace jitprof::hotspot {

/// The address ranges of the code cache. They are fixed once the VM has made its interpreter.
class CodeHeaps {
 public:
  CodeHeaps() = default;
  CodeHeaps(Memory& memory, const VmLayout& layout);

  bool empty() const { return count_ == 0; }
  bool contains(uint64_t address) const { return heap_of(address) != nullptr; }

  /// The address of the CodeBlob that holds `address` now, or 0.
  uint64_t find_blob(Memory& memory, const VmLayout& layout, uint64_t address) const;

 private:
  struct Heap {
    uint64_t start;
    uint64_t end;
    uint64_t segment_map;
    uint32_t log2_segment_size;
  };

  void add(Memory& memory, const VmLayout& layout, uint64_t heap);

  const Heap* heap_of(uint64_t address) const {
    for (size_t i = 0; i < count_; ++i) {
      if (address >= heaps_[i].start && address < heaps_[i].end) return &heaps_[i];
    }
    return nullptr;
  }

  std::array<Heap, 8> heaps_{};
  size_t count_ = 0;
};

}  // namespace jitprof::hotspot
