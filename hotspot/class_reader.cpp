#include "hotspot/class_reader.h"

#include "hotspot/unsigned5.h"

namespace jitprof::hotspot {
namespace {

/// A class has at most 65,535 fields, of some 14 bytes each.
constexpr uint64_t kMaxFieldTableSize = 2 << 20;
constexpr uint32_t kIsStatic = 8;

struct DeclaredField {
  uint32_t name_index = 0;
  uint32_t access = 0;
  uint32_t offset = 0;
};

// Freed memory reads as zeros, which modified UTF-8 never has.
std::string read_symbol(const Jvm& jvm, uint64_t symbol) {
  std::string text(static_cast<uint16_t>(jvm.memory().field(symbol, jvm.layout().symbol_length)), '\0');
  const bool is_read = jvm.memory().read(symbol + jvm.layout().symbol_body.offset, text.data(), text.size());
  return is_read && text.find('\0') == std::string::npos ? text : "";
}

std::vector<uint8_t> read_array(const Jvm& jvm, uint64_t array, uint64_t item_size) {
  const uint64_t size = item_size * jvm.memory().field(array, jvm.layout().metadata_array_length);
  std::vector<uint8_t> bytes(size <= kMaxFieldTableSize ? size : 0);
  if (!jvm.memory().read(array + jvm.layout().metadata_array_items.offset, bytes.data(), bytes.size())) bytes.clear();
  return bytes;
}

/// Up to JDK 20: access, name, signature and initial value in 16 bits each, then the offset above a tag of two bits.
DeclaredField decode_slots(Cursor& in) {
  DeclaredField field;
  field.access = in.u16();
  field.name_index = in.u16();
  in.skip(4);
  field.offset = in.u32() >> 2;
  return field;
}

/// Name, signature, offset, access and flags, then one more number for each of three flags.
DeclaredField decode_stream(Cursor& in, int version) {
  constexpr uint32_t kInitializedGenericOrContended = 0b10101;
  DeclaredField field;
  field.name_index = read_unsigned5(in, version);
  read_unsigned5(in, version);
  field.offset = read_unsigned5(in, version);
  field.access = read_unsigned5(in, version);
  for (int left = std::popcount(read_unsigned5(in, version) & kInitializedGenericOrContended); left > 0; --left)
    read_unsigned5(in, version);
  return field;
}

}  // namespace

std::string read_class_name(const Jvm& jvm, uint64_t klass) {
  return read_symbol(jvm, jvm.memory().field(klass, jvm.layout().class_name));
}

std::string read_pool_symbol(const Jvm& jvm, uint64_t pool, uint64_t index) {
  if (index == 0 || index >= jvm.memory().field(pool, jvm.layout().pool_length)) return {};
  // JDK 8 to 11 mark some entries in the lowest bit.
  return read_symbol(jvm, jvm.memory().value(pool + jvm.layout().pool_header_size + 8 * index) & ~uint64_t{1});
}

uint32_t find_field_offset(const Jvm& jvm, uint64_t klass, std::string_view name) {
  Memory& memory = jvm.memory();
  const VmLayout& vm = jvm.layout();
  const bool is_stream = static_cast<bool>(vm.class_field_stream);
  const std::vector<uint8_t> table = is_stream ? read_array(jvm, memory.field(klass, vm.class_field_stream), 1)
                                               : read_array(jvm, memory.field(klass, vm.class_fields), 2);
  Cursor in(table);
  uint64_t left = is_stream ? read_unsigned5(in, jvm.version()) : memory.field(klass, vm.class_field_count);
  // The count of the fields that the VM adds, which come last.
  if (is_stream) read_unsigned5(in, jvm.version());
  const uint64_t pool = memory.field(klass, vm.class_pool);
  for (; left > 0; --left) {
    const DeclaredField field = is_stream ? decode_stream(in, jvm.version()) : decode_slots(in);
    if (!in.ok()) break;
    if ((field.access & kIsStatic) == 0 && read_pool_symbol(jvm, pool, field.name_index) == name) return field.offset;
  }
  return 0;
}

}  // namespace jitprof::hotspot
