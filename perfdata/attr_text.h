#pragma once

#include <linux/perf_event.h>

#include <string>

namespace jitprof::perfdata {

/// The members that are not zero, as `perf evlist -v` prints them: "type: 1, size: 128, sample_type: IP|TID, ...".
std::string describe_attr(const perf_event_attr& attr);

}  // namespace jitprof::perfdata
