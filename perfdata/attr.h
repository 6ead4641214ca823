#pragma once

// An event's attr as files hold it: of any size, and in either byte order.

#include "base/encoder.h"
#include "perfdata/metadata.h"

namespace jitprof::perfdata {

/// Fields that an older attr lacks are zero.
Event decode_attr(Bytes encoded, std::endian order);

/// 128 bytes, the most that perf 6.1 accepts, unless an event has an attr_extension.
size_t encoded_attr_size(const std::vector<Event>& events);
void encode_attr(Encoder& out, const Event& event, size_t size);

}  // namespace jitprof::perfdata
