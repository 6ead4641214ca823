#include "hotspot/heap_reader.h"

#include "base/cursor.h"
#include "hotspot/class_reader.h"
#include "hotspot/vm_flags.h"

namespace jitprof::hotspot {
namespace {

/// In the first word of an object that has been copied elsewhere.
constexpr uint64_t kForwarded = 3;
constexpr int kCompactClassShift = 42;
/// The limit only stops a walk through garbage.
constexpr int kMaxAncestors = 64;

void append_utf8(std::string& out, uint32_t code_point) {
  constexpr std::array<uint8_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  out += static_cast<char>(kLeads[more] | code_point >> 6 * more);
  while (more-- > 0) out += static_cast<char>(0x80 | (code_point >> 6 * more & 0x3F));
}

std::string utf8_of(Bytes characters, bool is_utf16) {
  constexpr uint32_t kReplacement = 0xFFFD;
  std::string text;
  for (Cursor in(characters); in.remaining() > 0;) {
    uint32_t code_point = is_utf16 ? in.u16() : in.u8();
    if (code_point >> 10 == 0xD800 >> 10 && Cursor(in).u16() >> 10 == 0xDC00 >> 10)
      code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (in.u16() & 0x3FF));
    append_utf8(text, code_point >> 11 == 0xD800 >> 11 ? kReplacement : code_point);
  }
  return text;
}

}  // namespace

HeapReader::HeapReader(const Jvm& jvm) : jvm_(&jvm) {
  Memory& memory = jvm.memory();
  const VmLayout& vm = jvm.layout();
  if (is_flag_on(memory, vm, "UseCompactObjectHeaders")) {
    headers_ = Headers::kCompact;
  } else if (is_flag_on(memory, vm, "UseCompressedClassPointers", true)) {
    headers_ = Headers::kCompressedClass;
  }
  if (is_flag_on(memory, vm, "UseCompressedOops")) {
    references_ = References::kCompressed;
  } else if (is_flag_on(memory, vm, "UseZGC")) {
    // JDK 21 to 23 have both kinds of ZGC, and call the older one X.
    const bool has_generations = is_flag_on(memory, vm, "ZGenerational", static_cast<bool>(vm.z_load_shift));
    references_ = has_generations ? References::kColoredAndShifted : References::kColored;
    const uint64_t globals = memory.static_field(vm.x_globals && !has_generations ? vm.x_globals : vm.z_globals);
    bad_colors_at_ = memory.field(globals, has_generations ? vm.z_load_bad_mask : vm.z_bad_mask);
    color_shift_at_ = memory.field(globals, vm.z_load_shift);
  }
}

std::optional<uint64_t> HeapReader::epoch() {
  Memory& memory = jvm_->memory();
  const VmLayout& vm = jvm_->layout();
  memory.refresh();
  const uint64_t heap = memory.static_field(vm.java_heap);
  if (heap == 0 || !vm.heap_is_collecting || memory.field(heap, vm.heap_is_collecting) != 0) return std::nullopt;
  // A VM that is starting has yet to choose these.
  oop_base_ = memory.static_field(vm.narrow_oop_base);
  oop_shift_ = memory.static_field(vm.narrow_oop_shift) % 64;
  class_base_ = memory.static_field(vm.narrow_class_base);
  class_shift_ = memory.static_field(vm.narrow_class_shift) % 64;
  return memory.field(heap, vm.heap_collections);
}

uint64_t HeapReader::root_at(uint64_t slot) const {
  Memory& memory = jvm_->memory();
  const uint64_t reference = memory.value(slot);
  if (references_ == References::kPlain || references_ == References::kCompressed) return reference;
  // ZGC mends a reference only when it is next used. Until then, another object may lie where it points.
  const uint64_t bad_colors = memory.value(bad_colors_at_);
  if (bad_colors == 0 || (reference & bad_colors) != 0) return 0;
  return references_ == References::kColored ? reference : reference >> memory.value(color_shift_at_) % 64;
}

uint64_t HeapReader::referent(uint64_t object, uint32_t field_offset) const {
  if (references_ != References::kCompressed) return root_at(object + field_offset);
  const uint64_t narrow = jvm_->memory().value<uint32_t>(object + field_offset);
  return narrow == 0 ? 0 : oop_base_ + (narrow << oop_shift_);
}

uint64_t HeapReader::class_of(uint64_t object) const {
  Memory& memory = jvm_->memory();
  if (object == 0) return 0;
  const uint64_t mark = memory.value(object);
  if ((mark & kForwarded) == kForwarded) return 0;
  const uint64_t word = memory.field(object, jvm_->layout().object_class);
  if (headers_ == Headers::kPlain) return word;
  const uint64_t narrow = headers_ == Headers::kCompact ? mark >> kCompactClassShift : static_cast<uint32_t>(word);
  return narrow == 0 ? 0 : class_base_ + (narrow << class_shift_);
}

uint64_t HeapReader::find_ancestor(uint64_t klass, std::string_view name) const {
  for (int depth = 0; klass != 0 && depth < kMaxAncestors; ++depth) {
    if (read_class_name(*jvm_, klass) == name) return klass;
    klass = jvm_->memory().field(klass, jvm_->layout().class_super);
  }
  return 0;
}

bool HeapReader::is_string(uint64_t klass) {
  if (string_class_ == 0 && read_class_name(*jvm_, klass) == "java/lang/String") {
    value_offset_ = find_field_offset(*jvm_, klass, "value");
    coder_offset_ = find_field_offset(*jvm_, klass, "coder");
    if (value_offset_ != 0) string_class_ = klass;
  }
  return string_class_ != 0 && klass == string_class_;
}

// The length follows the header. The class's layout word has the offset of the elements, and log2 of their size.
std::vector<uint8_t> HeapReader::elements_of(uint64_t array, uint32_t max_length) const {
  Memory& memory = jvm_->memory();
  const uint64_t layout = memory.field(class_of(array), jvm_->layout().class_layout);
  const uint64_t header_size = headers_ == Headers::kCompact ? 8 : headers_ == Headers::kCompressedClass ? 12 : 16;
  const uint64_t length = memory.value<uint32_t>(array + header_size);
  std::vector<uint8_t> bytes(length <= max_length ? length << (layout & 3) : 0);
  if (!memory.read(array + (layout >> 16 & 0xFF), bytes.data(), bytes.size())) bytes.clear();
  return bytes;
}

// From JDK 9 a String has bytes, and a coder that is 0 for Latin-1 and 1 for UTF-16.
std::string HeapReader::text_of(uint64_t object, uint32_t max_length) {
  const bool has_value = is_string(class_of(object));
  const bool has_bytes = has_value && coder_offset_ != 0;
  const uint64_t array = has_value ? referent(object, value_offset_) : object;
  if (read_class_name(*jvm_, class_of(array)) != (has_bytes ? "[B" : "[C")) return {};
  const bool is_utf16 = !has_bytes || jvm_->memory().value<uint8_t>(object + coder_offset_) != 0;
  return utf8_of(elements_of(array, has_bytes && is_utf16 ? 2 * max_length : max_length), is_utf16);
}

}  // namespace jitprof::hotspot
