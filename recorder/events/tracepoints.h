#pragma once

// The kernel's tracepoints, as tracefs lists them. A name is "subsystem:event".

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace jitprof::recorder {

/// Why this user sees no tracepoints, if that is so.
std::optional<Error> tracefs_problem();

/// Both parts may have the shell's wildcards. Sorted. Without wildcards, the name may be no tracepoint's.
std::vector<std::string> tracepoints_matching(std::string_view pattern);

std::optional<uint64_t> tracepoint_id(const std::string& name);

/// The content of a recording's feature that describes these tracepoints.
std::vector<uint8_t> tracing_data_of(std::vector<std::string> names);

}  // namespace jitprof::recorder
