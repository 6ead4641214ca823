#pragma once

#include <string_view>

#include "agent/dump_folder.h"

namespace jitprof::agent {

struct Options {
  Path folder{};
  /// A full code cache of the default size needs less than a third of this.
  uint64_t max_size = 1 << 30;
  /// Loaded by `jitprof record`, not by the user, so with no recorder there is nothing to do or say.
  bool only_for_recorder = false;
};

/// Reads a list such as "maxsize=256m,dir=FOLDER". False if it is not one.
bool parse_options(std::string_view text, Options& options);

}  // namespace jitprof::agent
