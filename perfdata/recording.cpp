#include "perfdata/recording.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/error.h"
#include "perfdata/attr.h"
#include "perfdata/event_names.h"
#include "perfdata/feature_sections.h"
#include "perfdata/layout.h"

namespace jitprof::perfdata {
namespace {

constexpr std::string_view kGzipMagic = "\x1F\x8B";
constexpr uint64_t kEventUpdateName = 2;
/// Before there were features, the header ended where their map now starts.
constexpr uint64_t kOldFileHeaderSize = kFileHeaderSize - kFeatureMapSize;

[[noreturn]] void throw_damaged(const std::string& path, std::string_view cause) {
  throw Error(fmt::format("{} is damaged: {}", path, cause), "Restore it from a copy, or record again.");
}

[[noreturn]] void throw_cut_before_records(const std::string& path) {
  throw Error(fmt::format("{} is cut short before its first record", path), "Copy the whole file, or record again.");
}

/// Records are read more than once and out of order, so a stream goes to a file that has no name.
MappedFile spool(const Descriptor& stream, const std::string& path) {
  const char* setting = std::getenv("TMPDIR");
  std::string copy_path = fmt::format("{}/jitprof-XXXXXX", setting != nullptr ? setting : "/tmp");
  const Descriptor copy(mkostemp(copy_path.data(), O_CLOEXEC));
  if (!copy) throw file_error("create", copy_path, errno);
  unlink(copy_path.c_str());
  std::vector<uint8_t> block(size_t{1} << 16);
  for (ssize_t size = 0; (size = read(stream.get(), block.data(), block.size())) != 0;) {
    if (size < 0 && errno != EINTR) throw file_error("read", path, errno);
    if (size > 0) write_bytes(copy, copy_path, Bytes(block).first(size));
  }
  return MappedFile(fmt::format("/proc/self/fd/{}", copy.get()));
}

MappedFile map_input(const std::string& path) {
  if (path == "-") return spool(Descriptor(dup(STDIN_FILENO)), path);
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode)) return spool(open_file(path, O_RDONLY), path);
  return MappedFile(path);
}

void read_ids(Bytes encoded, std::endian order, Event& event) {
  for (const uint64_t id : Words(encoded, order)) event.ids.push_back(id);
}

/// The map is an array of the writer's `long`, whose size matters on big-endian machines.
/// As in perf, the right reading is the one that has a host name.
std::vector<uint32_t> features_in(Bytes map, std::endian order) {
  const auto read_as = [&]<typename Long>(Long) {
    std::vector<uint32_t> ids;
    Cursor in(map, order);
    for (uint32_t first = 0; first < kFeatureLimit; first += 8 * sizeof(Long)) {
      for (Long bits = in.read<Long>(); bits != 0; bits &= bits - 1) ids.push_back(first + std::countr_zero(bits));
    }
    return ids;
  };
  const std::vector<uint32_t> narrow = read_as(uint32_t{});
  return std::ranges::count(narrow, kHostnameFeature) > 0 ? narrow : read_as(uint64_t{});
}

/// Takes what a pipe sends in place of a header. False if the record is damaged.
bool read_header_record(Bytes record, Metadata& metadata) {
  const perf_event_header header = header_of(record, metadata.order);
  Cursor body(record.subspan(kRecordHeaderSize), metadata.order);
  switch (header.type) {
    case kAttrRecord: {
      Cursor attr = body;
      attr.skip(offsetof(perf_event_attr, size));
      Event event = decode_attr(body.bytes(std::max<uint32_t>(attr.u32(), PERF_ATTR_SIZE_VER0)), metadata.order);
      read_ids(body.rest(), metadata.order, event);
      metadata.events.push_back(std::move(event));
      break;
    }
    case kFeatureRecord: {
      const uint32_t id = std::min<uint64_t>(body.u64(), kFeatureLimit);
      return decode_feature(id, body.rest(), metadata);
    }
    case kBuildIdRecord:
      return decode_feature(kBuildIdFeature, record, metadata);
    case kTracingDataRecord:
      return decode_feature(kTracingDataFeature, record.subspan(header.size), metadata);
    case kEventUpdateRecord: {
      if (body.u64() != kEventUpdateName) break;
      const uint64_t id = body.u64();
      const std::string_view name = body.padded_string(body.remaining());
      for (Event& event : metadata.events) {
        if (std::ranges::count(event.ids, id) > 0) event.name = name;
      }
      break;
    }
    default:
      break;
  }
  return body.ok();
}

}  // namespace

Recording::Recording(const std::string& path) : path_(path), file_(map_input(path)) {
  if (file_.bytes().empty()) throw Error(path + " is empty", "Record again, and check that the recorder started.");
  if (Cursor(file_.bytes(), kForeignEndian).u64() == kFileMagic) metadata_.order = kForeignEndian;
  Cursor header(file_.bytes(), order());
  if (text_of(file_.bytes()).starts_with(kGzipMagic)) {
    throw Error(path + " is not a perf.data file: it is compressed with gzip",
                "Unpack it first; what `jitprof archive` wrote, with tar xf.");
  }
  if (header.u64() != kFileMagic) {
    throw Error(path + " is not a perf.data file: it does not start with PERFILE2",
                "Name a file that `jitprof record` or `perf record` wrote.");
  }
  is_pipe_ = Cursor(header).u64() == kPipeHeaderSize;
  if (is_pipe_) {
    read_pipe_header();
  } else {
    read_file_header(header);
  }
  if (features().raw.contains(kDirFormatFeature)) {
    throw Error(path + " is one part of a recording by `perf record --threads`", "Record without --threads.");
  }
  index_events();
}

void Recording::read_file_header(Cursor header) {
  const Bytes file = file_.bytes();
  const uint64_t header_size = header.u64();
  const uint64_t entry_size = header.u64();
  const Section attrs = Section::read(header);
  const Section data = Section::read(header);
  Section::read(header);  // event types, which perf no longer writes
  const Bytes feature_map = header.bytes(header_size == kOldFileHeaderSize ? 0 : kFeatureMapSize);
  if (!header.ok()) throw_cut_before_records(path_);
  if (header_size < kOldFileHeaderSize) throw_damaged(path_, fmt::format("its header has the size {}", header_size));
  if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(Section) || attrs.size < entry_size) {
    throw_damaged(path_, "its header lists no events");
  }
  if (!attrs.lies_within(file) || data.offset > file.size()) throw_cut_before_records(path_);

  uint64_t id_bytes = 0;
  for (Cursor in(attrs.of(file), order()); in.remaining() >= entry_size;) {
    Event event = decode_attr(in.bytes(entry_size - sizeof(Section)), order());
    const Section ids = Section::read(in);
    id_bytes += ids.size;
    if (!ids.lies_within(file) || id_bytes > file.size()) throw_damaged(path_, "an event's ids lie outside the file");
    read_ids(ids.of(file), order(), event);
    metadata_.events.push_back(std::move(event));
  }

  // perf writes the size of the data, and the features, only when it ends in good order.
  cut_ = data.size == 0 || !data.lies_within(file);
  data_ = cut_ ? file.subspan(data.offset) : data.of(file);
  if (!cut_) read_feature_table(feature_map, data.offset + data.size);
}

void Recording::read_feature_table(Bytes feature_map, uint64_t offset) {
  const Bytes file = file_.bytes();
  const std::vector<uint32_t> ids = features_in(feature_map, order());
  Cursor table(file.subspan(offset), order());
  cut_ = ids.empty() && table.remaining() > 0;
  for (const uint32_t id : ids) {
    const Section section = Section::read(table);
    if (!table.ok() || !section.lies_within(file)) {
      cut_ = true;
    } else if (!decode_feature(id, section.of(file), metadata_)) {
      throw_damaged(path_, fmt::format("its feature {} at byte {} cannot be read", id, section.offset));
    }
  }
}

void Recording::read_pipe_header() {
  data_ = file_.bytes().subspan(kPipeHeaderSize);
  // The streams report a cut or damaged record when they reach it.
  for (Bytes rest = data_; !rest.empty();) {
    const uint64_t size = framed_size(rest, order());
    if (size < kRecordHeaderSize || size > rest.size()) break;
    if (!read_header_record(rest.first(size), metadata_)) {
      throw_damaged(path_, fmt::format("the record at byte {} cannot be read", file_.bytes().size() - rest.size()));
    }
    rest = rest.subspan(size);
  }
  if (events().empty()) throw_cut_before_records(path_);
}

void Recording::index_events() {
  for (uint32_t index = 0; index < events().size(); ++index) {
    Event& event = metadata_.events[index];
    if (event.name.empty()) event.name = name_from_attr(event.attr);
    for (const uint64_t id : event.ids) event_by_id_.emplace_back(id, index);
  }
  std::ranges::sort(event_by_id_);
}

std::optional<uint32_t> Recording::event_with_id(uint64_t id) const {
  const auto found = std::ranges::lower_bound(event_by_id_, std::pair(id, uint32_t{0}));
  if (found == event_by_id_.end() || found->first != id) return std::nullopt;
  return found->second;
}

std::string name_of(Recordings recordings) {
  const std::string& first = recordings.front().path();
  return recordings.size() == 1 ? first : fmt::format("{} and {} more", first, recordings.size() - 1);
}

const Event& event_named(Recordings recordings, std::string_view name) {
  for (const Recording& recording : recordings) {
    const auto found = std::ranges::find(recording.events(), name, &Event::name);
    if (found != recording.events().end()) return *found;
  }
  throw std::logic_error("no recording has the event " + std::string(name));
}

bool may_be_recording(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  uint64_t magic = 0;
  if (!file || read(file.get(), &magic, sizeof(magic)) < 0) return true;
  return magic == kFileMagic || in_order(magic, kForeignEndian) == kFileMagic;
}

void require_own_file(const std::string& path) {
  struct stat status{};
  if (path == "-" || stat(path.c_str(), &status) != 0 || status.st_uid == 0 || status.st_uid == geteuid()) return;
  throw Error(fmt::format("{} belongs to user {}, who is neither you nor root", path, status.st_uid),
              "If you trust it, add -f.");
}

}  // namespace jitprof::perfdata
