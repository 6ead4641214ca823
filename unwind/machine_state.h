#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "arch/x86_64.h"
#include "base/bytes.h"

namespace jitprof::unwind {

/// The registers of one frame, as far as they are known.
struct Registers {
  uint64_t pc = 0;
  /// The instruction at `pc` was about to run. Otherwise `pc` is a return address.
  bool interrupted = false;
  arch::RegisterSet known = 0;
  std::array<uint64_t, arch::kRegisterCount> values{};

  /// 0 if unknown, which is never a stack address.
  uint64_t operator[](arch::Register name) const { return (known & arch::set_of(name)) != 0 ? values[name] : 0; }
  uint64_t sp() const { return (*this)[arch::kRsp]; }

  void set(arch::Register name, std::optional<uint64_t> value) {
    values[name] = value.value_or(0);
    known = value ? known | arch::set_of(name) : known & ~arch::set_of(name);
  }
};

/// The bytes from a sample's stack pointer up.
class StackCopy {
 public:
  StackCopy(uint64_t address, Bytes bytes) : address_(address), bytes_(bytes) {}

  std::optional<uint64_t> word(uint64_t address) const {
    const uint64_t offset = address - address_;
    if (offset >= bytes_.size() || bytes_.size() - offset < sizeof(uint64_t)) {
      if (offset < kNearby) wanted_ = std::max(wanted_, address);
      return std::nullopt;
    }
    uint64_t value = 0;
    std::memcpy(&value, bytes_.data() + offset, sizeof(value));
    return value;
  }

  uint64_t end() const { return address_ + bytes_.size(); }
  /// The highest word that was wanted and that a longer copy would have held; 0 if none.
  uint64_t wanted() const { return wanted_; }

 private:
  /// Further up than this, an address is more likely garbage than part of the stack.
  static constexpr uint64_t kNearby = 1 << 20;

  uint64_t address_;
  Bytes bytes_;
  mutable uint64_t wanted_ = 0;
};

}  // namespace jitprof::unwind
