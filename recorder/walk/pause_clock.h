#pragma once

#include <atomic>

#include "base/clock.h"
#include "hotspot/vm_counters.h"
#include "recorder/process/process_memory.h"

namespace jitprof::recorder {

/// Tells how recent a sample must be for its methods and code to be still there. What was running cannot be freed
/// before a later collection pause.
class PauseClock {
 public:
  PauseClock(const hotspot::Jvm& jvm, ProcessMemory& memory) : jvm_(jvm), memory_(memory) {}

  /// `collected_at` is an agent's, which is exact; see SharedMemory. With null, the VM's counters are watched.
  void follow(const std::atomic<uint64_t>* collected_at) { collected_at_ = collected_at; }

  /// Nothing that a later sample shows had been freed when this was called. Only once Java code runs.
  uint64_t latest() {
    if (collected_at_ == nullptr && !counter_) counter_.emplace(jvm_);
    return look();
  }

  /// As latest(), but at any time. The more often it is called, the closer to its pause the answer is.
  uint64_t look() {
    if (collected_at_ != nullptr) return *collected_at_;
    UncachedMemory uncached(memory_);
    const uint64_t count = counter_ ? counter_->read(uncached) : count_;
    if (std::exchange(count_, count) != count) noticed_at_ = now_ns();
    return noticed_at_;
  }

  /// What the latest look found.
  uint64_t known() const { return collected_at_ != nullptr ? collected_at_->load() : noticed_at_; }

 private:
  struct UncachedMemory final : hotspot::Memory {
    explicit UncachedMemory(ProcessMemory& process) : memory(process) {}
    bool read(uint64_t address, void* out, size_t size) override { return memory.read_directly(address, out, size); }
    ProcessMemory& memory;
  };

  const hotspot::Jvm& jvm_;
  ProcessMemory& memory_;
  const std::atomic<uint64_t>* collected_at_ = nullptr;
  std::optional<hotspot::FreeingCounter> counter_;
  uint64_t count_ = 0;
  uint64_t noticed_at_ = 0;
};

}  // namespace jitprof::recorder
