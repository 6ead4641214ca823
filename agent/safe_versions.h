#pragma once

#include <string_view>

namespace jitprof::agent {

/// False for releases that can crash while they deliver a compiled method's load event.
bool has_safe_load_events(std::string_view vm_version);

}  // namespace jitprof::agent
