#pragma once

// Needs no C++ runtime, so the agent compiles it in.

#include "hotspot/memory.h"

namespace jitprof::hotspot {

/// Where this JVM keeps what we read, from its own gHotSpotVMStructs and gHotSpotVMTypes.
/// Fields that only some releases have are absent in the others.
struct VmLayout {
  // Static fields.
  Field major_version, code_heap, code_heaps, interpreter_code, call_stub_return, perf_data;
  Field flags, flag_count, java_heap, first_thread, thread_list, narrow_oop_base, narrow_oop_shift, narrow_class_base;
  Field narrow_class_shift, z_globals, x_globals;

  Field list_length, list_items;
  Field heap_memory, heap_segment_map, heap_log2_segment_size, space_start, space_end, block_used;

  Field blob_name, blob_frame_size, blob_frame_complete;
  Field blob_code_begin, blob_code_offset, blob_code_end, blob_data_offset;
  Field nmethod_compile_id, nmethod_tier, nmethod_entry_bci, nmethod_method, nmethod_original_pc_offset;
  Field nmethod_stub_offset, nmethod_immutable_data, nmethod_pcs_offset, nmethod_scopes_offset;
  Field nmethod_dependencies_offset, nmethod_exception_offset, pc_desc_offset;
  Field nmethod_deopt_handler, nmethod_deopt_handler_offset, nmethod_handle_deopt_handler;
  Field nmethod_handle_deopt_handler_offset;
  Field blob_size, blob_oop_maps, oop_map_count, blob_mutable_data, blob_mutable_size, blob_relocation_size;
  Field nmethod_scopes_begin, nmethod_metadata_offset, nmethod_immutable_size, pc_desc_scope;

  Field queue_buffer, queue_end, codelet_size, codelet_description;

  Field method_const, const_method_pool, const_method_size, const_method_flags, const_method_code_size;
  Field const_method_name_index, const_method_signature_index;
  Field pool_holder, pool_cache, pool_length, pool_source_index, class_source_index, class_name;
  Field symbol_length, symbol_body;

  Field counters_first, counters_count, counter_size, counter_name_offset, counter_data_offset;

  Field thread_os_thread, os_thread_id, thread_next, thread_object, thread_object_handle;
  Field thread_list_length, thread_list_items;

  Field flag_name, flag_address, flag_bits;

  Field heap_collections, heap_is_collecting, object_class, class_super, class_layout, class_pool;
  Field class_fields, class_field_count, class_field_stream, metadata_array_length, metadata_array_items;
  Field z_bad_mask, z_load_bad_mask, z_load_shift;

  uint32_t block_header_size = 0, const_method_header_size = 0, pool_header_size = 0;
  uint32_t pc_desc_size = 0, flag_size = 0;
};

/// Gives the address of one of libjvm's exported symbols, or 0.
using SymbolLookup = uint64_t (*)(void* context, const char* name);

/// Every field is absent if the library has no such tables.
VmLayout read_vm_layout(Memory& memory, SymbolLookup lookup, void* context);

}  // namespace jitprof::hotspot
