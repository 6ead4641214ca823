#include "hotspot/jvm.h"

#include <algorithm>
#include <cstring>

#include "hotspot/vm_counters.h"

namespace jitprof::hotspot {
namespace {

// These only keep garbage from causing large reads. The largest real blob is the interpreter, at some 100 KB.
constexpr uint64_t kMaxBlobSize = 64 << 20;
constexpr int64_t kMaxFrameWords = 1 << 16;
constexpr uint64_t kMaxPcDescBytes = 4 << 20;
constexpr size_t kMaxCodelets = 4096;

/// JDK 8 gives HotSpot's own version, 25.UPDATE, and is the last release with a single code heap.
constexpr int kLastVersionWithOneHeap = 8;

InterpreterPart part_of(std::string_view description) {
  if (description.starts_with("method entry point") || description.starts_with("native method entry point"))
    return InterpreterPart::kMethodEntry;
  const bool is_returned_to = description.ends_with("return entry points") || description.starts_with("deoptimization");
  return is_returned_to ? InterpreterPart::kReturnEntry : InterpreterPart::kOther;
}

bool all_present(std::initializer_list<Field> fields) {
  return std::ranges::all_of(fields, [](Field field) { return static_cast<bool>(field); });
}

}  // namespace

BlobKind blob_kind_of(std::string_view name) {
  if (name == "nmethod") return BlobKind::kCompiled;
  if (name == "native nmethod") return BlobKind::kNativeWrapper;
  if (name == "Interpreter") return BlobKind::kInterpreter;
  if (name.starts_with("I2C/C2I") || name.starts_with("MethodHandles")) return BlobKind::kAdapter;
  if (name.starts_with("Deoptimization") || name.starts_with("UncommonTrap")) return BlobKind::kDeoptimization;
  return name == "native signature handlers" ? BlobKind::kSignatureHandler : BlobKind::kStub;
}

bool Blob::describes(uint64_t pc) const { return std::ranges::binary_search(described_offsets, pc - code_start); }

std::optional<Jvm> Jvm::open(Memory& memory, const VmLayout& vm) {
  const bool has_places = (vm.code_heap || all_present({vm.code_heaps, vm.list_length, vm.list_items})) &&
                          (vm.blob_code_begin || vm.blob_code_offset) && (vm.blob_code_end || vm.blob_data_offset) &&
                          (vm.nmethod_deopt_handler || vm.nmethod_deopt_handler_offset) &&
                          (vm.nmethod_immutable_data ? vm.nmethod_scopes_offset : vm.nmethod_dependencies_offset);
  const bool has_code_fields = all_present({vm.major_version,
                                            vm.call_stub_return,
                                            vm.interpreter_code,
                                            vm.heap_memory,
                                            vm.heap_segment_map,
                                            vm.heap_log2_segment_size,
                                            vm.space_start,
                                            vm.space_end,
                                            vm.block_used,
                                            vm.blob_name,
                                            vm.blob_frame_size,
                                            vm.blob_frame_complete,
                                            vm.nmethod_compile_id,
                                            vm.nmethod_method,
                                            vm.nmethod_stub_offset,
                                            vm.nmethod_original_pc_offset,
                                            vm.nmethod_pcs_offset,
                                            vm.pc_desc_offset,
                                            vm.queue_buffer,
                                            vm.queue_end,
                                            vm.codelet_size,
                                            vm.codelet_description,
                                            vm.nmethod_exception_offset});
  const bool has_method_fields =
      all_present({vm.method_const, vm.const_method_pool, vm.const_method_size, vm.const_method_flags,
                   vm.const_method_code_size, vm.const_method_name_index, vm.const_method_signature_index,
                   vm.pool_holder, vm.pool_cache, vm.pool_length, vm.class_name, vm.symbol_length, vm.symbol_body});
  const bool has_sizes = vm.block_header_size != 0 && vm.const_method_header_size != 0 && vm.pool_header_size != 0 &&
                         vm.pc_desc_offset.offset >= 0 && vm.pc_desc_offset.offset + 4 <= vm.pc_desc_size;
  if (!has_places || !has_code_fields || !has_method_fields || !has_sizes) return std::nullopt;
  return Jvm(memory, vm);
}

// The list of heaps is filled one by one, and is complete before any code is generated.
bool Jvm::has_started() {
  if (heaps_.empty() && memory_->static_field(layout_.call_stub_return) != 0) {
    heaps_ = CodeHeaps(*memory_, layout_);
    version_ =
        layout_.code_heap ? kLastVersionWithOneHeap : static_cast<int>(memory_->static_field(layout_.major_version));
  }
  return !heaps_.empty();
}

std::string Jvm::text_at(uint64_t address) const {
  std::array<char, 80> text{};
  return memory_->read(address, text.data(), text.size() - 1) ? text.data() : "";
}

// Releases have gone back and forth between pointers and offsets from the blob.
uint64_t Jvm::place_in(uint64_t blob, Field pointer, Field offset) const {
  return pointer ? memory_->field(blob, pointer) : blob + memory_->signed_field(blob, offset);
}

std::optional<Blob> Jvm::read_blob(uint64_t address) const {
  const uint64_t at = heaps_.find_blob(*memory_, layout_, address);
  if (at == 0) return std::nullopt;
  const int64_t frame_words = memory_->signed_field(at, layout_.blob_frame_size);
  Blob blob{.address = at,
            .kind = blob_kind_of(text_at(memory_->field(at, layout_.blob_name))),
            .code_start = place_in(at, layout_.blob_code_begin, layout_.blob_code_offset),
            .code_end = place_in(at, layout_.blob_code_end, layout_.blob_data_offset),
            .frame_size = static_cast<uint32_t>(frame_words > 0 && frame_words < kMaxFrameWords ? 8 * frame_words : 0)};
  if (blob.code_start <= at || address < blob.code_start || address >= blob.code_end ||
      blob.code_end - at > kMaxBlobSize) {
    return std::nullopt;
  }
  const bool is_nmethod = blob.kind == BlobKind::kCompiled || blob.kind == BlobKind::kNativeWrapper;
  if (is_nmethod && !read_nmethod(blob)) return std::nullopt;
  return blob;
}

std::optional<std::vector<uint8_t>> Jvm::read_pc_descs(uint64_t blob) const {
  const bool is_apart = static_cast<bool>(layout_.nmethod_immutable_data);
  const uint64_t base = is_apart ? memory_->field(blob, layout_.nmethod_immutable_data) : blob;
  const uint64_t start = memory_->field(blob, layout_.nmethod_pcs_offset);
  const uint64_t size =
      memory_->field(blob, is_apart ? layout_.nmethod_scopes_offset : layout_.nmethod_dependencies_offset) - start;
  if (size > kMaxPcDescBytes) return std::nullopt;
  std::vector<uint8_t> table(size);
  if (!memory_->read(base + start, table.data(), size)) return std::nullopt;
  return table;
}

bool Jvm::read_nmethod(Blob& blob) const {
  const uint64_t at = blob.address;
  blob.compile_id = memory_->field(at, layout_.nmethod_compile_id);
  blob.method = memory_->field(at, layout_.nmethod_method);
  blob.frame_complete = blob.code_start + memory_->signed_field(at, layout_.blob_frame_complete);
  if (blob.kind == BlobKind::kNativeWrapper) return true;

  blob.stubs_start = place_in(at, {}, layout_.nmethod_stub_offset);
  blob.deopt_handlers = {
      place_in(at, layout_.nmethod_deopt_handler, layout_.nmethod_deopt_handler_offset),
      place_in(at, layout_.nmethod_handle_deopt_handler, layout_.nmethod_handle_deopt_handler_offset)};
  // The offset is negative if there is no such handler.
  const uint64_t exception_handler = place_in(at, {}, layout_.nmethod_exception_offset);
  blob.handlers_start = exception_handler >= blob.stubs_start ? exception_handler : blob.deopt_handlers[0];
  blob.original_pc_offset = static_cast<int32_t>(memory_->signed_field(at, layout_.nmethod_original_pc_offset));

  const std::optional<std::vector<uint8_t>> table = read_pc_descs(at);
  if (!table) return false;
  const size_t size = table->size();
  blob.described_offsets.reserve(size / layout_.pc_desc_size);
  for (size_t entry = 0; entry + layout_.pc_desc_size <= size; entry += layout_.pc_desc_size) {
    uint32_t offset = 0;
    std::memcpy(&offset, &(*table)[entry + layout_.pc_desc_offset.offset], sizeof(offset));
    // The table opens and closes with entries that lie outside the code.
    if (offset < blob.code_end - blob.code_start) blob.described_offsets.push_back(offset);
  }
  return blob.frame_size != 0 && std::ranges::is_sorted(blob.described_offsets);
}

bool Jvm::has_replaced(const Blob& blob, uint64_t address) const {
  uint32_t compile_id = 0;
  if (blob.method == 0 ||
      !memory_->read(blob.address + layout_.nmethod_compile_id.offset, &compile_id, sizeof(compile_id))) {
    return false;
  }
  // New code that starts inside a freed block leaves the old header as it was.
  const uint64_t occupant = heaps_.find_blob(*memory_, layout_, address);
  return compile_id != blob.compile_id || (occupant != 0 && occupant != blob.address);
}

void Jvm::read_codelets() {
  const uint64_t queue = memory_->static_field(layout_.interpreter_code);
  uint64_t codelet = memory_->field(queue, layout_.queue_buffer);
  const uint64_t end = codelet + memory_->field(queue, layout_.queue_end);
  while (codelet < end && codelets_.size() < kMaxCodelets) {
    const std::string description = text_at(memory_->field(codelet, layout_.codelet_description));
    codelet += memory_->field(codelet, layout_.codelet_size);
    const bool enters_monitor = description == "monitorenter" || description.ends_with("zerolocals_synchronized)");
    codelets_.push_back({.end = codelet, .part = part_of(description), .enters_monitor = enters_monitor});
  }
}

// Only asked once the interpreter has run, so it is whole by then.
const Jvm::Codelet* Jvm::codelet_at(uint64_t pc) {
  if (codelets_.empty()) read_codelets();
  const auto codelet = std::ranges::upper_bound(codelets_, pc, {}, &Codelet::end);
  return codelet == codelets_.end() ? nullptr : &*codelet;
}

InterpreterPart Jvm::interpreter_part(uint64_t pc) {
  const Codelet* codelet = codelet_at(pc);
  return codelet != nullptr ? codelet->part : InterpreterPart::kOther;
}

bool Jvm::enters_monitor_at(uint64_t pc) {
  const Codelet* codelet = codelet_at(pc);
  return codelet != nullptr && codelet->enters_monitor;
}

uint64_t Jvm::find_unloaded_class_counter() const { return find_counter(*this, "java.cls.unloadedClasses"); }

}  // namespace jitprof::hotspot
