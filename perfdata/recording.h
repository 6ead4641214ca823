#pragma once

#include "base/file.h"
#include "perfdata/metadata.h"

namespace jitprof::perfdata {

/// An open perf.data, in file or pipe mode. RecordStream and OrderedStream read its records, any number of times.
class Recording {
 public:
  /// "-" is standard input. Throws Error for a missing, foreign or damaged file, but not for one cut after its events.
  explicit Recording(const std::string& path);

  /// As given, for messages and for finding the folder that belongs to it.
  const std::string& path() const { return path_; }
  const Metadata& metadata() const { return metadata_; }
  std::endian order() const { return metadata_.order; }
  /// Never empty.
  const std::vector<Event>& events() const { return metadata_.events; }
  const Features& features() const { return metadata_.features; }

  /// The header shows that the file lost its end or was never finished. A stream's cut() knows of more cases.
  bool cut() const { return cut_; }
  bool is_pipe() const { return is_pipe_; }
  Bytes file() const { return file_.bytes(); }
  /// The records, as far as the file holds them.
  Bytes data() const { return data_; }
  uint64_t data_offset() const { return data_.data() - file_.bytes().data(); }

  /// The index of the event that has this id.
  std::optional<uint32_t> event_with_id(uint64_t id) const;

 private:
  void read_file_header(Cursor header);
  void read_feature_table(Bytes feature_map, uint64_t offset);
  void read_pipe_header();
  void index_events();

  std::string path_;
  MappedFile file_;
  Metadata metadata_;
  Bytes data_;
  bool cut_ = false;
  bool is_pipe_ = false;
  std::vector<std::pair<uint64_t, uint32_t>> event_by_id_;  ///< sorted
};

/// Chunks, or recordings from several hosts, that are read as one. Never empty.
using Recordings = std::span<const Recording>;

/// The path of the first, and how many more there are.
std::string name_of(Recordings recordings);
/// The first event of that name, which one of them must have.
const Event& event_named(Recordings recordings, std::string_view name);

/// Whether `path` is a regular file that starts as a recording does, or that cannot be read to tell.
bool may_be_recording(const std::string& path);

/// Throws Error if the file belongs neither to this user nor to root: perf's check, which -f turns off.
void require_own_file(const std::string& path);

}  // namespace jitprof::perfdata
