#include "symbols/caller_cache.h"

#include <xxhash.h>

#include "symbols/callchain.h"

namespace jitprof::symbols {

std::optional<CallersKey> callers_key_of(const perfdata::Sample& sample, uint32_t process_version, uint64_t salt) {
  const std::optional<Bytes> callers = callers_of(sample);
  if (!callers) return std::nullopt;
  const auto space = static_cast<uint64_t>(space_of_cpu_mode(sample.misc));
  const XXH128_hash_t hash = XXH3_128bits(callers->data(), callers->size());
  return CallersKey{hash.low64 + salt, hash.high64 + (uint64_t{process_version} << 32 | sample.pid) + (space << 62)};
}

}  // namespace jitprof::symbols
