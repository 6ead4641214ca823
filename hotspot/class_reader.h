#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

// Text is in modified UTF-8, and is empty if it cannot be a name.
std::string read_class_name(const Jvm& jvm, uint64_t klass);
std::string read_pool_symbol(const Jvm& jvm, uint64_t pool, uint64_t index);

/// Where objects keep the field that `klass` itself declares under that name; 0 if there is none.
uint32_t find_field_offset(const Jvm& jvm, uint64_t klass, std::string_view name);

}  // namespace jitprof::hotspot
