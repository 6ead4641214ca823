#pragma once

// The sections that follow a file's records, and that a pipe sends as records.

#include "base/encoder.h"
#include "perfdata/metadata.h"

namespace jitprof::perfdata {

/// Adds a feature to `metadata`, whose order and events must be set. False if the feature is damaged.
bool decode_feature(uint32_t id, Bytes content, Metadata& metadata);

/// The content of each feature that `metadata` has, by FeatureId.
std::map<uint32_t, std::vector<uint8_t>> encode_features(const Metadata& metadata);

/// Events that the kernel schedules together. They follow each other, the leader first.
struct EventGroup {
  uint32_t first = 0;
  uint32_t size = 0;
};

/// Leaves out a group that is not among the events.
std::vector<EventGroup> groups_of(const Metadata& metadata);
void add_groups(const std::vector<EventGroup>& groups, Features& features);

}  // namespace jitprof::perfdata
