#pragma once

// A small HotSpot in a byte array: a code heap, an interpreter and methods, with a layout of its own.

#include <cstring>
#include <random>
#include <vector>

#include "base/bytes.h"
#include "hotspot/jvm.h"

namespace jitprof::test {

using Code = std::vector<uint8_t>;

class FakeVm final : public hotspot::Memory {
 public:
  static constexpr uint64_t kStart = 0x7000'0000;
  static constexpr size_t kSize = 16 << 10;

  struct Nmethod {
    uint32_t frame_size = 0;
    std::vector<uint32_t> described;
    uint32_t stubs_offset = 0;
    uint32_t exception_offset = 0;
    uint32_t deopt_offset = 0;
    uint64_t method = 1;
  };
  struct Method {
    uint64_t address;
    uint64_t bytecodes;
    uint64_t pool_cache;
  };

  explicit FakeVm(int version = 17);

  bool read(uint64_t address, void* out, size_t size) override;

  /// Opened and started.
  hotspot::Jvm jvm();

  // These return where the code starts.
  uint64_t add_stub(const char* name, const Code& code, uint32_t frame_size = 0);
  /// A deoptimized frame keeps its pc in its lowest word.
  uint64_t add_nmethod(const Code& code, const Nmethod& facts);
  /// The addresses just after its code are return entries.
  uint64_t add_interpreter(const char* description, const Code& code);
  /// The next code takes the place of the latest.
  void free_latest_code() { next_segment_ = latest_segment_; }

  /// It has 300 bytecodes.
  Method add_method(const char* class_name, const char* name, const Code& line_table = {});

  uint64_t add_text(std::string_view text);
  uint64_t add_words(const std::vector<uint64_t>& words);

  /// Overwrites some words that are in use: with noise, small numbers, and addresses within the VM.
  void corrupt(std::mt19937_64& random, int count);

  hotspot::VmLayout layout;

 private:
  uint64_t add(Bytes bytes);
  void set(uint64_t object, hotspot::Field field, uint64_t value);
  uint64_t add_symbol(std::string_view text);
  uint64_t add_blob(const char* name, const Code& code, uint32_t frame_size);

  std::vector<uint8_t> bytes_;
  uint64_t next_data_;
  uint64_t segment_map_ = 0;
  uint64_t next_segment_ = 0;
  uint64_t latest_segment_ = 0;
  uint32_t compile_id_ = 0;
};

}  // namespace jitprof::test
