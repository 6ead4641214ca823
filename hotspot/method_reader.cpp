#include "hotspot/method_reader.h"

#include <algorithm>

#include "hotspot/class_reader.h"
#include "hotspot/unsigned5.h"

namespace jitprof::hotspot {
namespace {

constexpr uint64_t kHasLineTable = 1;
/// 65,535 bytecodes, each with a long entry, stay under this.
constexpr uint64_t kMaxConstMethodSize = 2 << 20;

// Each entry is the step from the last one: in one byte if it is small, else 0xFF and two integers.
std::vector<LineStart> decode_lines(Bytes table, int version) {
  std::vector<LineStart> lines;
  LineStart at;
  Cursor in(table);
  while (const uint8_t step = in.u8()) {
    at.bci += step == 0xFF ? read_signed5(in, version) : step >> 3;
    at.line += step == 0xFF ? read_signed5(in, version) : step & 7;
    if (in.ok()) lines.push_back(at);
  }
  std::ranges::stable_sort(lines, {}, &LineStart::bci);
  return lines;
}

}  // namespace

std::optional<LiveMethod> read_method(const Jvm& jvm, uint64_t address) {
  Memory& memory = jvm.memory();
  const VmLayout& vm = jvm.layout();
  const uint64_t constants = memory.field(address, vm.method_const);
  const uint64_t pool = memory.field(constants, vm.const_method_pool);
  const uint64_t holder = memory.field(pool, vm.pool_holder);
  if (holder == 0) return std::nullopt;
  const uint64_t source_index =
      vm.pool_source_index ? memory.field(pool, vm.pool_source_index) : memory.field(holder, vm.class_source_index);
  LiveMethod method{
      .facts = {.class_name = read_class_name(jvm, holder),
                .name = read_pool_symbol(jvm, pool, memory.field(constants, vm.const_method_name_index)),
                .signature = read_pool_symbol(jvm, pool, memory.field(constants, vm.const_method_signature_index)),
                .source_file = read_pool_symbol(jvm, pool, source_index),
                .code_size = static_cast<uint16_t>(memory.field(constants, vm.const_method_code_size))},
      .bytecodes = constants + vm.const_method_header_size,
      .pool_cache = memory.field(pool, vm.pool_cache)};
  MethodFacts& facts = method.facts;
  if (facts.class_name.empty() || facts.name.empty() || !facts.signature.starts_with('(')) return std::nullopt;

  const uint64_t size = 8 * memory.field(constants, vm.const_method_size);
  const uint64_t table_offset = vm.const_method_header_size + facts.code_size;
  if (size > kMaxConstMethodSize || size < table_offset) return std::nullopt;
  if ((memory.field(constants, vm.const_method_flags) & kHasLineTable) != 0) {
    std::vector<uint8_t> table(size - table_offset);
    if (!memory.read(constants + table_offset, table.data(), table.size())) return std::nullopt;
    facts.lines = decode_lines(table, jvm.version());
  }
  return method;
}

bool ContinuationMethods::recognize(const Jvm& jvm, uint64_t method, std::string_view name, uint64_t& known) {
  if (known != 0) return method == known;
  const std::optional<LiveMethod> live = read_method(jvm, method);
  if (live && live->facts.class_name == "jdk/internal/vm/Continuation" && live->facts.name == name) known = method;
  return known != 0;
}

}  // namespace jitprof::hotspot
