#pragma once

#include <string>

namespace jitprof::profile {

/// A frame's name without the counters and random parts that generated classes get, which differ between launches.
std::string stable_name(std::string_view name);

}  // namespace jitprof::profile
