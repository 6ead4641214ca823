#include "perfdata/feature_sections.h"

#include "perfdata/attr.h"
#include "perfdata/layout.h"

namespace jitprof::perfdata {
namespace {

/// In a build id entry's misc: the byte after the id's 20 is its size.
constexpr uint16_t kHasBuildIdSize = 1U << 15;
constexpr size_t kBuildIdFieldSize = 24;
constexpr uint32_t kClockDataVersion = 1;
constexpr uint32_t kGroupsFeature = 17;

constexpr std::array kTextFeatures = {
    std::pair{kHostnameFeature, &Features::hostname}, std::pair{kOsReleaseFeature, &Features::os_release},
    std::pair{kVersionFeature, &Features::version}, std::pair{kArchFeature, &Features::arch}};

std::string read_string(Cursor& in) { return std::string(in.padded_string(in.u32())); }

void write_string(Encoder& out, std::string_view text) {
  const size_t size = align_up(text.size() + 1, sizeof(uint32_t));
  out.u32(size);
  out.bytes(bytes_of(text));
  out.zeros(size - text.size());
}

bool read_build_ids(Cursor& in, std::vector<FileBuildId>& build_ids) {
  while (in.remaining() > 0) {
    const perf_event_header header = header_of(in.bytes(kRecordHeaderSize), in.order());
    if (header.size < kRecordHeaderSize) return false;
    Cursor entry = in.sub(header.size - kRecordHeaderSize);
    const uint32_t machine_pid = entry.u32();
    const Bytes field = entry.bytes(kBuildIdFieldSize);
    if (!entry.ok()) return false;
    const size_t capacity = BuildId().data.size();
    const size_t size = (header.misc & kHasBuildIdSize) != 0 ? std::min<size_t>(field[capacity], capacity) : capacity;
    build_ids.push_back({.path = std::string(entry.padded_string(entry.remaining())),
                         .id = BuildId::of(field.first(size)),
                         .cpu_mode = static_cast<uint16_t>(header.misc & PERF_RECORD_MISC_CPUMODE_MASK),
                         .machine_pid = machine_pid});
  }
  return true;
}

void write_build_ids(Encoder& out, const std::vector<FileBuildId>& build_ids) {
  for (const FileBuildId& file : build_ids) {
    const RecordFrame frame(out, 0, file.cpu_mode | kHasBuildIdSize);
    out.u32(file.machine_pid);
    out.bytes(file.id.data);
    out.u8(file.id.size);
    out.zeros(kBuildIdFieldSize - file.id.data.size() - 1);
    frame.text(file.path);
  }
}

// Descriptions come in the order of the attrs.
void read_event_names(Cursor& in, std::vector<Event>& events) {
  const uint32_t count = in.u32();
  const uint32_t attr_size = in.u32();
  for (size_t i = 0; i < std::min<size_t>(count, events.size()); ++i) {
    in.skip(attr_size);
    const uint32_t id_count = in.u32();
    events[i].name = read_string(in);
    in.array(id_count, sizeof(uint64_t));
  }
}

void write_event_names(Encoder& out, const std::vector<Event>& events) {
  const size_t attr_size = encoded_attr_size(events);
  out.u32(events.size());
  out.u32(attr_size);
  for (const Event& event : events) {
    encode_attr(out, event, attr_size);
    out.u32(event.ids.size());
    write_string(out, event.name);
    for (const uint64_t id : event.ids) out.u64(id);
  }
}

}  // namespace

bool decode_feature(uint32_t id, Bytes content, Metadata& metadata) {
  Features& features = metadata.features;
  Cursor in(content, metadata.order);
  // Old perf announces features that it then fails to write.
  const bool is_flag = id == kBranchStackFeature || id == kStatFeature;
  if (content.empty() && !is_flag) return true;
  for (const auto& [text_id, member] : kTextFeatures) {
    if (id != text_id) continue;
    features.*member = read_string(in);
    return in.ok();
  }
  switch (id) {
    case kBuildIdFeature:
      return read_build_ids(in, features.build_ids);
    case kCpuCountFeature:
      features.cpus = {.available = in.u32(), .online = in.u32()};
      break;
    case kCommandLineFeature:
      for (uint32_t left = in.u32(); left > 0 && in.ok(); --left) features.command_line.push_back(read_string(in));
      break;
    case kEventDescFeature:
      read_event_names(in, metadata.events);
      break;
    case kClockIdFeature:
      features.clock_resolution_ns = in.u64();
      break;
    case kClockDataFeature:
      if (in.u32() != kClockDataVersion) break;
      features.clock_data = {.clock_id = in.u32(), .wall_ns = in.u64(), .clock_ns = in.u64()};
      break;
    case kCompressedFeature:
      break;
    default:
      if (id < kFeatureLimit) features.raw[id].assign(content.begin(), content.end());
  }
  return in.ok();
}

std::map<uint32_t, std::vector<uint8_t>> encode_features(const Metadata& metadata) {
  const Features& features = metadata.features;
  std::map<uint32_t, std::vector<uint8_t>> encoded = features.raw;
  Encoder out(metadata.order);
  const auto keep_as = [&](uint32_t id) {
    if (out.size() > 0) encoded[id].assign(out.view().begin(), out.view().end());
    out.clear();
  };
  for (const auto& [id, member] : kTextFeatures) {
    if (!(features.*member).empty()) write_string(out, features.*member);
    keep_as(id);
  }
  write_build_ids(out, features.build_ids);
  keep_as(kBuildIdFeature);
  write_event_names(out, metadata.events);
  keep_as(kEventDescFeature);
  if (features.cpus) {
    out.u32(features.cpus->available);
    out.u32(features.cpus->online);
    keep_as(kCpuCountFeature);
  }
  if (!features.command_line.empty()) {
    out.u32(features.command_line.size());
    for (const std::string& word : features.command_line) write_string(out, word);
    keep_as(kCommandLineFeature);
  }
  if (features.clock_resolution_ns) {
    out.u64(*features.clock_resolution_ns);
    keep_as(kClockIdFeature);
  }
  if (features.clock_data) {
    out.u32(kClockDataVersion);
    out.u32(features.clock_data->clock_id);
    out.u64(features.clock_data->wall_ns);
    out.u64(features.clock_data->clock_ns);
    keep_as(kClockDataFeature);
  }
  return encoded;
}

std::vector<EventGroup> groups_of(const Metadata& metadata) {
  const auto feature = metadata.features.raw.find(kGroupsFeature);
  if (feature == metadata.features.raw.end()) return {};
  std::vector<EventGroup> groups;
  Cursor in(feature->second, metadata.order);
  for (uint32_t left = in.u32(); left > 0 && in.ok(); --left) {
    read_string(in);
    const EventGroup group{.first = in.u32(), .size = in.u32()};
    if (group.size > 0 && uint64_t{group.first} + group.size <= metadata.events.size()) groups.push_back(group);
  }
  return groups;
}

void add_groups(const std::vector<EventGroup>& groups, Features& features) {
  if (groups.empty()) return;
  Encoder out;
  out.u32(groups.size());
  for (const EventGroup& group : groups) {
    write_string(out, "{anon_group}");
    out.u32(group.first);
    out.u32(group.size);
  }
  features.raw[kGroupsFeature].assign(out.view().begin(), out.view().end());
}

}  // namespace jitprof::perfdata
