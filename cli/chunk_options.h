#pragma once

#include "cli/verb.h"
#include "recorder/output/chunk_keeper.h"

namespace jitprof::cli {

/// --switch-output and the options that go with it.
class ChunkOptions {
 public:
  /// They point into this object.
  std::vector<Option> options();
  /// Nullopt for a single recording. Throws Error.
  std::optional<recorder::ChunkOptions> chunks() const;

 private:
  std::string when_;
  std::optional<uint64_t> max_files_;
  std::string max_size_;
  std::string command_;
};

}  // namespace jitprof::cli
