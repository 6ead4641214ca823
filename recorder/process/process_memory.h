#pragma once

#include <array>
#include <functional>
#include <vector>

#include "base/descriptor.h"
#include "hotspot/memory.h"

namespace jitprof::recorder {

/// Another process's memory, through /proc/PID/mem, which stays tied to that process even if its pid is reused.
class ProcessMemory final : public hotspot::Memory {
 public:
  /// `borrow` is asked for the open file if we may not open it, and need not have one.
  explicit ProcessMemory(uint32_t pid, std::function<Descriptor()> borrow = {})
      : pid_(pid), borrow_(std::move(borrow)) {}

  /// Small reads are served from blocks that were read since the last refresh().
  bool read(uint64_t address, void* out, size_t size) override;
  bool read_directly(uint64_t address, void* out, size_t size);
  void refresh() override { ++generation_; }

  /// The errno value of a refused open, or ESRCH once the process has exited; 0 while all is well.
  int failure() const { return failure_; }

 private:
  /// A read's cost is nearly all in the call and the page lookup, so neighbours come free.
  static constexpr size_t kBlockSize = 1024;
  static constexpr size_t kBlockCount = 64;

  struct Block {
    uint64_t address = 0;
    uint64_t generation = 0;
    std::array<uint8_t, kBlockSize> bytes;
  };

  uint32_t pid_;
  std::function<Descriptor()> borrow_;
  Descriptor file_;
  int failure_ = 0;
  uint64_t generation_ = 1;
  std::vector<Block> blocks_;
};

}  // namespace jitprof::recorder
