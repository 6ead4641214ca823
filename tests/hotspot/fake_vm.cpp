#include "tests/hotspot/fake_vm.h"

#include <algorithm>
#include <utility>

namespace jitprof::test {
namespace {

using hotspot::Field;

constexpr uint64_t kHeapSize = 8 << 10;
constexpr uint64_t kLog2SegmentSize = 6;
constexpr uint64_t kBlobHeaderSize = 104;
constexpr uint64_t kCodeletHeaderSize = 16;
constexpr uint64_t kBytecodeCount = 300;

/// One word each, in this order.
void lay_out(std::initializer_list<Field*> fields) {
  int64_t offset = 0;
  for (Field* field : fields) field->offset = std::exchange(offset, offset + 8);
}

}  // namespace

FakeVm::FakeVm(int version) : bytes_(kSize), next_data_(kStart + kHeapSize) {
  hotspot::VmLayout& vm = layout;
  lay_out({&vm.list_length, &vm.list_items});
  lay_out({&vm.space_start, &vm.space_end});
  vm.heap_memory = {0};
  vm.heap_segment_map = {16};
  vm.heap_log2_segment_size = {32};
  lay_out({&vm.block_used});
  lay_out({&vm.blob_name, &vm.blob_frame_size, &vm.blob_frame_complete, &vm.blob_code_offset, &vm.blob_data_offset,
           &vm.nmethod_compile_id, &vm.nmethod_method, &vm.nmethod_original_pc_offset, &vm.nmethod_stub_offset,
           &vm.nmethod_exception_offset, &vm.nmethod_deopt_handler_offset, &vm.nmethod_pcs_offset,
           &vm.nmethod_dependencies_offset});
  lay_out({&vm.pc_desc_offset});
  lay_out({&vm.queue_buffer, &vm.queue_end});
  lay_out({&vm.codelet_size, &vm.codelet_description});
  lay_out({&vm.method_const});
  lay_out({&vm.const_method_pool, &vm.const_method_size, &vm.const_method_flags, &vm.const_method_code_size,
           &vm.const_method_name_index, &vm.const_method_signature_index});
  lay_out({&vm.pool_holder, &vm.pool_cache, &vm.pool_length, &vm.pool_source_index});
  lay_out({&vm.class_name});
  lay_out({&vm.symbol_length, &vm.symbol_body});
  vm.block_header_size = vm.pc_desc_size = 8;
  vm.const_method_header_size = 48;
  vm.pool_header_size = 32;

  segment_map_ = add(Code(kHeapSize >> kLog2SegmentSize, 0xFF));
  const uint64_t heap = add_words({kStart, kStart + kHeapSize, segment_map_, 0, kLog2SegmentSize});
  const auto add_static = [&](uint64_t value) { return Field{static_cast<int64_t>(add_words({value}))}; };
  vm.code_heaps = add_static(add_words({1, add_words({heap})}));
  vm.major_version = add_static(version);
  vm.call_stub_return = add_static(kStart);
  vm.interpreter_code = add_static(0);
}

bool FakeVm::read(uint64_t address, void* out, size_t size) {
  if (address - kStart > kSize || size > kSize - (address - kStart)) return false;
  std::copy_n(bytes_.data() + (address - kStart), size, static_cast<uint8_t*>(out));
  return true;
}

hotspot::Jvm FakeVm::jvm() {
  hotspot::Jvm opened = hotspot::Jvm::open(*this, layout).value();
  opened.has_started();
  return opened;
}

uint64_t FakeVm::add(Bytes bytes) {
  std::ranges::copy(bytes, &bytes_.at(next_data_ - kStart));
  return std::exchange(next_data_, align_up(next_data_ + bytes.size(), 8));
}

uint64_t FakeVm::add_text(std::string_view text) { return add(bytes_of(std::string(text) + '\0')); }

uint64_t FakeVm::add_words(const std::vector<uint64_t>& words) {
  return add({reinterpret_cast<const uint8_t*>(words.data()), 8 * words.size()});
}

uint64_t FakeVm::add_symbol(std::string_view text) {
  const uint64_t symbol = add_words({text.size()});
  add_text(text);
  return symbol;
}

void FakeVm::set(uint64_t object, Field field, uint64_t value) {
  std::memcpy(&bytes_.at(object + field.offset - kStart), &value, sizeof(value));
}

uint64_t FakeVm::add_blob(const char* name, const Code& code, uint32_t frame_size) {
  const uint64_t block = kStart + (next_segment_ << kLog2SegmentSize);
  const uint64_t blob = block + layout.block_header_size;
  // With room for a few PcDescs after the code.
  const uint64_t segments = ((kBlobHeaderSize + code.size()) >> kLog2SegmentSize) + 3;
  for (uint64_t i = 0; i < segments; ++i) bytes_.at(segment_map_ - kStart + next_segment_ + i) = i;
  latest_segment_ = std::exchange(next_segment_, next_segment_ + segments);
  set(block, layout.block_used, 1);
  set(blob, layout.blob_name, add_text(name));
  set(blob, layout.blob_frame_size, frame_size / 8);
  set(blob, layout.blob_code_offset, kBlobHeaderSize);
  set(blob, layout.blob_data_offset, kBlobHeaderSize + code.size());
  std::ranges::copy(code, &bytes_.at(blob + kBlobHeaderSize - kStart));
  return blob;
}

uint64_t FakeVm::add_stub(const char* name, const Code& code, uint32_t frame_size) {
  return add_blob(name, code, frame_size) + kBlobHeaderSize;
}

uint64_t FakeVm::add_nmethod(const Code& code, const Nmethod& facts) {
  const uint64_t blob = add_blob("nmethod", code, facts.frame_size);
  const auto or_end = [&](uint32_t offset) { return kBlobHeaderSize + (offset != 0 ? offset : code.size()); };
  set(blob, layout.nmethod_compile_id, ++compile_id_);
  set(blob, layout.nmethod_method, facts.method);
  set(blob, layout.nmethod_stub_offset, or_end(facts.stubs_offset));
  set(blob, layout.nmethod_exception_offset, or_end(facts.exception_offset));
  set(blob, layout.nmethod_deopt_handler_offset, or_end(facts.deopt_offset));
  uint64_t table = or_end(0);
  set(blob, layout.nmethod_pcs_offset, table);
  for (const uint32_t offset : facts.described) set(blob + std::exchange(table, table + 8), {0}, offset);
  set(blob, layout.nmethod_dependencies_offset, table);
  return blob + kBlobHeaderSize;
}

uint64_t FakeVm::add_interpreter(const char* description, const Code& code) {
  const uint64_t first_size = kCodeletHeaderSize + code.size();
  Code both(first_size + kCodeletHeaderSize + 8);
  std::ranges::copy(code, both.begin() + kCodeletHeaderSize);
  const uint64_t first = add_stub("Interpreter", both);
  set(first, layout.codelet_size, first_size);
  set(first, layout.codelet_description, add_text(description));
  set(first + first_size, layout.codelet_size, both.size() - first_size);
  set(first + first_size, layout.codelet_description, add_text("invoke return entry points"));
  set(0, layout.interpreter_code, add_words({first, both.size()}));
  return first + kCodeletHeaderSize;
}

FakeVm::Method FakeVm::add_method(const char* class_name, const char* name, const Code& line_table) {
  const uint64_t holder = add_words({add_symbol(class_name)});
  const uint64_t cache = add_words({0});
  const uint64_t pool = add_words({holder, cache, 4, 3, 0, add_symbol(name), add_symbol("()V"), add_symbol("A.java")});
  const uint64_t words = align_up(layout.const_method_header_size + kBytecodeCount + line_table.size(), 8) / 8;
  const uint64_t constants = add_words({pool, words, line_table.empty() ? 0U : 1U, kBytecodeCount, 1, 2});
  Code rest(kBytecodeCount + line_table.size());
  std::ranges::copy(line_table, rest.begin() + kBytecodeCount);
  const uint64_t bytecodes = add(rest);
  return {.address = add_words({constants}), .bytecodes = bytecodes, .pool_cache = cache};
}

void FakeVm::corrupt(std::mt19937_64& random, int count) {
  const auto used_address = [&] {
    const uint64_t data = kStart + kHeapSize;
    return random() % 2 == 0 ? kStart + random() % (next_segment_ << kLog2SegmentSize)
                             : data + random() % (next_data_ - data);
  };
  for (; count > 0; --count) {
    const std::array<uint64_t, 5> values = {random(), random() % 300, -(random() % 300), 0, used_address()};
    set(used_address() & ~uint64_t{7}, {0}, values[random() % values.size()]);
  }
}

}  // namespace jitprof::test
