#pragma once

// The sections that follow a file's records, and that a pipe sends as records.

#include "base/encoder.h"
#include "perfdata/metadata.h"

namespace jitprof::perfdata {

/// Adds a feature to `metadata`, whose order and events must be set. False if the feature is damaged.
bool decode_feature(uint32_t id, Bytes content, Metadata& metadata);

/// The content of each feature that `metadata` has, by FeatureId.
std::map<uint32_t, std::vector<uint8_t>> encode_features(const Metadata& metadata);

}  // namespace jitprof::perfdata
