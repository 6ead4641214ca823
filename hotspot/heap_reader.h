#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

/// Reads Java objects while the VM runs. Any of them may move meanwhile, so a result counts only if epoch() gave the
/// same number before and after, and a second reading agrees. Objects and classes are addresses, and 0 means none.
class HeapReader {
 public:
  /// `jvm` must outlive this, and stay where it is.
  explicit HeapReader(const Jvm& jvm);

  /// The count of collections. Nullopt during a pause, when references may point to where their objects will be.
  std::optional<uint64_t> epoch();

  /// The object that the VM refers to from `slot`, outside the heap.
  uint64_t root_at(uint64_t slot) const;
  uint64_t referent(uint64_t object, uint32_t field_offset) const;

  uint64_t class_of(uint64_t object) const;
  /// `klass`, or the superclass of it, that has this name.
  uint64_t find_ancestor(uint64_t klass, std::string_view name) const;

  /// A String or char[] in UTF-8; empty if it is neither, or has more than `max_length` characters.
  std::string text_of(uint64_t object, uint32_t max_length);

 private:
  enum class References : uint8_t { kPlain, kCompressed, kColored, kColoredAndShifted };
  enum class Headers : uint8_t { kPlain, kCompressedClass, kCompact };

  bool is_string(uint64_t klass);
  std::vector<uint8_t> elements_of(uint64_t array, uint32_t max_length) const;

  const Jvm* jvm_;
  References references_ = References::kPlain;
  Headers headers_ = Headers::kPlain;
  uint64_t oop_base_ = 0, oop_shift_ = 0, class_base_ = 0, class_shift_ = 0;
  /// Where ZGC keeps the colors of references that it may have outdated, and how far addresses are shifted.
  uint64_t bad_colors_at_ = 0, color_shift_at_ = 0;

  uint64_t string_class_ = 0;
  uint32_t value_offset_ = 0, coder_offset_ = 0;
};

}  // namespace jitprof::hotspot
