#include "hotspot/vm_layout.h"

#include <array>
#include <cstring>
#include <string_view>

namespace jitprof::hotspot {
namespace {

struct FieldName {
  std::string_view type;
  std::string_view name;
  Field VmLayout::* member;
  /// Given where releases changed a field's meaning and kept its name.
  std::string_view value_type = {};
};

// A member appears once for each place or name that some release from 8 on gives it.
constexpr auto kFields = std::to_array<FieldName>({
    {"Abstract_VM_Version", "_vm_major_version", &VmLayout::major_version},
    {"CodeCache", "_heap", &VmLayout::code_heap},
    {"CodeCache", "_heaps", &VmLayout::code_heaps},
    {"AbstractInterpreter", "_code", &VmLayout::interpreter_code},
    {"StubRoutines", "_call_stub_return_address", &VmLayout::call_stub_return},
    {"PerfMemory", "_prologue", &VmLayout::perf_data},
    {"GenericGrowableArray", "_len", &VmLayout::list_length},
    {"GrowableArrayBase", "_len", &VmLayout::list_length},
    {"GrowableArray<int>", "_data", &VmLayout::list_items},
    {"CodeHeap", "_memory", &VmLayout::heap_memory},
    {"CodeHeap", "_segmap", &VmLayout::heap_segment_map},
    {"CodeHeap", "_log2_segment_size", &VmLayout::heap_log2_segment_size},
    {"VirtualSpace", "_low_boundary", &VmLayout::space_start},
    {"VirtualSpace", "_high_boundary", &VmLayout::space_end},
    {"HeapBlock::Header", "_used", &VmLayout::block_used},
    {"CodeBlob", "_name", &VmLayout::blob_name},
    {"CodeBlob", "_frame_size", &VmLayout::blob_frame_size},
    {"CodeBlob", "_frame_complete_offset", &VmLayout::blob_frame_complete},
    {"CodeBlob", "_code_begin", &VmLayout::blob_code_begin},
    {"CodeBlob", "_code_offset", &VmLayout::blob_code_offset},
    {"CodeBlob", "_code_end", &VmLayout::blob_code_end},
    {"CodeBlob", "_data_offset", &VmLayout::blob_data_offset},
    {"nmethod", "_compile_id", &VmLayout::nmethod_compile_id},
    {"nmethod", "_comp_level", &VmLayout::nmethod_tier},
    {"nmethod", "_entry_bci", &VmLayout::nmethod_entry_bci},
    {"nmethod", "_method", &VmLayout::nmethod_method},
    {"CompiledMethod", "_method", &VmLayout::nmethod_method},
    {"nmethod", "_orig_pc_offset", &VmLayout::nmethod_original_pc_offset},
    {"nmethod", "_immutable_data", &VmLayout::nmethod_immutable_data},
    {"nmethod", "_scopes_pcs_offset", &VmLayout::nmethod_pcs_offset},
    {"nmethod", "_scopes_data_offset", &VmLayout::nmethod_scopes_offset},
    {"nmethod", "_dependencies_offset", &VmLayout::nmethod_dependencies_offset},
    {"PcDesc", "_pc_offset", &VmLayout::pc_desc_offset},
    {"nmethod", "_stub_offset", &VmLayout::nmethod_stub_offset},
    {"nmethod", "_exception_offset", &VmLayout::nmethod_exception_offset},
    {"CompiledMethod", "_deopt_handler_begin", &VmLayout::nmethod_deopt_handler},
    {"nmethod", "_deoptimize_offset", &VmLayout::nmethod_deopt_handler_offset},
    {"nmethod", "_deopt_handler_offset", &VmLayout::nmethod_deopt_handler_offset},
    {"nmethod", "_deopt_handler_entry_offset", &VmLayout::nmethod_deopt_handler_offset},
    {"CompiledMethod", "_deopt_mh_handler_begin", &VmLayout::nmethod_handle_deopt_handler},
    {"nmethod", "_deoptimize_mh_offset", &VmLayout::nmethod_handle_deopt_handler_offset},
    {"nmethod", "_deopt_mh_handler_offset", &VmLayout::nmethod_handle_deopt_handler_offset},
    {"StubQueue", "_stub_buffer", &VmLayout::queue_buffer},
    {"StubQueue", "_queue_end", &VmLayout::queue_end},
    {"InterpreterCodelet", "_size", &VmLayout::codelet_size},
    {"InterpreterCodelet", "_description", &VmLayout::codelet_description},
    {"Method", "_constMethod", &VmLayout::method_const},
    {"ConstMethod", "_constants", &VmLayout::const_method_pool},
    {"ConstMethod", "_constMethod_size", &VmLayout::const_method_size},
    {"ConstMethod", "_flags", &VmLayout::const_method_flags},
    {"ConstMethod", "_flags._flags", &VmLayout::const_method_flags},
    {"ConstMethod", "_code_size", &VmLayout::const_method_code_size},
    {"ConstMethod", "_name_index", &VmLayout::const_method_name_index},
    {"ConstMethod", "_signature_index", &VmLayout::const_method_signature_index},
    {"ConstantPool", "_pool_holder", &VmLayout::pool_holder},
    {"ConstantPool", "_cache", &VmLayout::pool_cache},
    {"ConstantPool", "_length", &VmLayout::pool_length},
    {"ConstantPool", "_source_file_name_index", &VmLayout::pool_source_index},
    {"InstanceKlass", "_source_file_name_index", &VmLayout::class_source_index},
    {"Klass", "_name", &VmLayout::class_name},
    {"Symbol", "_length", &VmLayout::symbol_length},
    {"Symbol", "_body", &VmLayout::symbol_body},
    {"PerfDataPrologue", "entry_offset", &VmLayout::counters_first},
    {"PerfDataPrologue", "num_entries", &VmLayout::counters_count},
    {"PerfDataEntry", "entry_length", &VmLayout::counter_size},
    {"PerfDataEntry", "name_offset", &VmLayout::counter_name_offset},
    {"PerfDataEntry", "data_offset", &VmLayout::counter_data_offset},
    {"JavaThread", "_osthread", &VmLayout::thread_os_thread},
    {"Thread", "_osthread", &VmLayout::thread_os_thread},
    {"OSThread", "_thread_id", &VmLayout::os_thread_id},
    {"CodeBlob", "_size", &VmLayout::blob_size},
    {"CodeBlob", "_oop_maps", &VmLayout::blob_oop_maps},
    {"OopMapSet", "_om_count", &VmLayout::oop_map_count},
    {"ImmutableOopMapSet", "_count", &VmLayout::oop_map_count},
    {"CodeBlob", "_mutable_data", &VmLayout::blob_mutable_data},
    {"CodeBlob", "_mutable_data_size", &VmLayout::blob_mutable_size},
    {"CodeBlob", "_relocation_size", &VmLayout::blob_relocation_size},
    {"CompiledMethod", "_scopes_data_begin", &VmLayout::nmethod_scopes_begin},
    {"nmethod", "_metadata_offset", &VmLayout::nmethod_metadata_offset},
    {"nmethod", "_immutable_data_size", &VmLayout::nmethod_immutable_size},
    {"PcDesc", "_scope_decode_offset", &VmLayout::pc_desc_scope},
    {"Flag", "flags", &VmLayout::flags},
    {"JVMFlag", "flags", &VmLayout::flags},
    {"Flag", "numFlags", &VmLayout::flag_count},
    {"JVMFlag", "numFlags", &VmLayout::flag_count},
    {"Flag", "_name", &VmLayout::flag_name},
    {"JVMFlag", "_name", &VmLayout::flag_name},
    {"Flag", "_addr", &VmLayout::flag_address},
    {"JVMFlag", "_addr", &VmLayout::flag_address},
    {"Flag", "_flags", &VmLayout::flag_bits},
    {"JVMFlag", "_flags", &VmLayout::flag_bits},
    {"Threads", "_thread_list", &VmLayout::first_thread},
    {"JavaThread", "_next", &VmLayout::thread_next},
    {"ThreadsSMRSupport", "_java_thread_list", &VmLayout::thread_list},
    {"ThreadsList", "_length", &VmLayout::thread_list_length},
    {"ThreadsList", "_threads", &VmLayout::thread_list_items},
    {"JavaThread", "_threadObj", &VmLayout::thread_object, "oop"},
    {"JavaThread", "_threadObj", &VmLayout::thread_object_handle, "OopHandle"},
    {"Universe", "_collectedHeap", &VmLayout::java_heap},
    {"CollectedHeap", "_total_collections", &VmLayout::heap_collections},
    {"CollectedHeap", "_is_gc_active", &VmLayout::heap_is_collecting},
    {"CollectedHeap", "_is_stw_gc_active", &VmLayout::heap_is_collecting},
    {"Universe", "_narrow_oop._base", &VmLayout::narrow_oop_base},
    {"CompressedOops", "_narrow_oop._base", &VmLayout::narrow_oop_base},
    {"CompressedOops", "_base", &VmLayout::narrow_oop_base},
    {"Universe", "_narrow_oop._shift", &VmLayout::narrow_oop_shift},
    {"CompressedOops", "_narrow_oop._shift", &VmLayout::narrow_oop_shift},
    {"CompressedOops", "_shift", &VmLayout::narrow_oop_shift},
    {"Universe", "_narrow_klass._base", &VmLayout::narrow_class_base},
    {"CompressedKlassPointers", "_narrow_klass._base", &VmLayout::narrow_class_base},
    {"CompressedKlassPointers", "_base", &VmLayout::narrow_class_base},
    {"Universe", "_narrow_klass._shift", &VmLayout::narrow_class_shift},
    {"CompressedKlassPointers", "_narrow_klass._shift", &VmLayout::narrow_class_shift},
    {"CompressedKlassPointers", "_shift", &VmLayout::narrow_class_shift},
    {"oopDesc", "_metadata._klass", &VmLayout::object_class},
    {"Klass", "_super", &VmLayout::class_super},
    {"Klass", "_layout_helper", &VmLayout::class_layout},
    {"InstanceKlass", "_constants", &VmLayout::class_pool},
    {"InstanceKlass", "_fields", &VmLayout::class_fields},
    {"InstanceKlass", "_java_fields_count", &VmLayout::class_field_count},
    {"InstanceKlass", "_fieldinfo_stream", &VmLayout::class_field_stream},
    {"Array<int>", "_length", &VmLayout::metadata_array_length},
    {"Array<u1>", "_data", &VmLayout::metadata_array_items},
    {"ZGlobalsForVMStructs", "_instance_p", &VmLayout::z_globals},
    {"XGlobalsForVMStructs", "_instance_p", &VmLayout::x_globals},
    {"ZGlobalsForVMStructs", "_ZAddressBadMask", &VmLayout::z_bad_mask},
    {"XGlobalsForVMStructs", "_XAddressBadMask", &VmLayout::z_bad_mask},
    {"ZGlobalsForVMStructs", "_ZPointerLoadBadMask", &VmLayout::z_load_bad_mask},
    {"ZGlobalsForVMStructs", "_ZPointerLoadShift", &VmLayout::z_load_shift},
});

struct TypeName {
  std::string_view type;
  uint32_t VmLayout::* size;
};

constexpr auto kTypes = std::to_array<TypeName>({
    {"HeapBlock", &VmLayout::block_header_size},
    {"ConstMethod", &VmLayout::const_method_header_size},
    {"ConstantPool", &VmLayout::pool_header_size},
    {"PcDesc", &VmLayout::pc_desc_size},
    {"Flag", &VmLayout::flag_size},
    {"JVMFlag", &VmLayout::flag_size},
});

/// JDK 25 has about 900 fields; the limit only stops a walk through garbage.
constexpr size_t kMaxEntries = 10'000;

/// The start of a C string in the VM: enough for every name above.
struct Name {
  std::array<char, 48> text{};

  Name() = default;
  Name(Memory& memory, uint64_t pointer_address) {
    const uint64_t address = memory.value(pointer_address);
    if (address == 0 || !memory.read(address, text.data(), text.size() - 1)) text[0] = '\0';
  }
  std::string_view view() const { return text.data(); }
};

class TableReader {
 public:
  TableReader(Memory& memory, SymbolLookup lookup, void* context)
      : memory_(memory), lookup_(lookup), context_(context) {}

  VmLayout read() {
    read_fields();
    read_types();
    return layout_;
  }

 private:
  uint64_t exported(const char* name) {
    const uint64_t address = lookup_(context_, name);
    return address == 0 ? 0 : memory_.value(address);
  }

  /// Calls `visit(entry, type name)` up to the entry with no name.
  template <typename Visitor>
  void for_each_entry(const char* table, const char* stride_name, const char* type_offset_name, Visitor visit) {
    const uint64_t first = exported(table);
    const uint64_t stride = exported(stride_name);
    const uint64_t type_offset = exported(type_offset_name);
    for (size_t index = 0; first != 0 && index < kMaxEntries; ++index) {
      const Name type(memory_, first + index * stride + type_offset);
      if (type.view().empty()) break;
      visit(first + index * stride, type.view());
    }
  }

  void read_fields() {
    const uint64_t name_at = exported("gHotSpotVMStructEntryFieldNameOffset");
    const uint64_t value_type_at = exported("gHotSpotVMStructEntryTypeStringOffset");
    const uint64_t is_static_at = exported("gHotSpotVMStructEntryIsStaticOffset");
    const uint64_t offset_at = exported("gHotSpotVMStructEntryOffsetOffset");
    const uint64_t address_at = exported("gHotSpotVMStructEntryAddressOffset");
    const auto visit = [&](uint64_t entry, std::string_view type) {
      const Name name(memory_, entry + name_at);
      for (size_t i = 0; i < kFields.size(); ++i) {
        if (kFields[i].type != type || kFields[i].name != name.view()) continue;
        const Name value_type(memory_, entry + value_type_at);
        if (!kFields[i].value_type.empty() && kFields[i].value_type != value_type.view()) continue;
        const bool is_static = memory_.value<int32_t>(entry + is_static_at) != 0;
        (layout_.*kFields[i].member).offset = memory_.value<int64_t>(entry + (is_static ? address_at : offset_at));
        value_types_[i] = value_type;
      }
    };
    for_each_entry("gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride", "gHotSpotVMStructEntryTypeNameOffset",
                   visit);
  }

  // Releases narrow fields without renaming them, so widths come from the tables too.
  void read_types() {
    const uint64_t size_at = exported("gHotSpotVMTypeEntrySizeOffset");
    const auto visit = [&](uint64_t entry, std::string_view type) {
      const auto size = memory_.value<uint32_t>(entry + size_at);
      for (const TypeName& wanted : kTypes) {
        if (wanted.type == type) layout_.*wanted.size = size;
      }
      for (size_t i = 0; i < kFields.size(); ++i) {
        if (size >= 1 && size <= 8 && value_types_[i].view() == type) (layout_.*kFields[i].member).width = size;
      }
    };
    for_each_entry("gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride", "gHotSpotVMTypeEntryTypeNameOffset", visit);
  }

  Memory& memory_;
  SymbolLookup lookup_;
  void* context_;
  VmLayout layout_;
  std::array<Name, kFields.size()> value_types_;
};

}  // namespace

VmLayout read_vm_layout(Memory& memory, SymbolLookup lookup, void* context) {
  return TableReader(memory, lookup, context).read();
}

}  // namespace jitprof::hotspot
