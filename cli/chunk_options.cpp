#include "cli/chunk_options.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/amounts.h"

namespace jitprof::cli {
namespace {

uint64_t time_in(std::string_view text) {
  return amount_in(
      text, {{"s", kNsPerSecond}, {"m", 60 * kNsPerSecond}, {"h", 3600 * kNsPerSecond}, {"d", 86400 * kNsPerSecond}});
}

}  // namespace

std::vector<Option> ChunkOptions::options() {
  return {
      {.names = "--switch-output",
       .target = &when_,
       .value_name = "WHEN",
       .help =
           "Cut the recording into chunks, FILE.TIME, at a time such as 60s, a size such as 50M, or signal (SIGUSR2)",
       .implicit_value = "signal"},
      {"--switch-max-files", &max_files_, "N", "Keep only the newest N chunks"},
      {"--switch-max-size", &max_size_, "SIZE", "Keep only the newest chunks that fit in this size, such as 2G"},
      {"--switch-command", &command_, "CMD", "Have sh run this for each finished chunk, with its path as $1"},
  };
}

std::optional<recorder::ChunkOptions> ChunkOptions::chunks() const {
  if (when_.empty()) {
    if (!max_files_ && max_size_.empty() && command_.empty()) return std::nullopt;
    throw Error("the --switch options are for chunks, and nothing says when to cut one", "Add: --switch-output 60s");
  }
  recorder::ChunkOptions chunks{
      .max_count = max_files_.value_or(0), .max_total_size = size_in(max_size_), .command = command_};
  for (const std::string_view item : split(when_, ",")) {
    if (item != "signal" && size_in(item) == 0 && time_in(item) == 0) {
      throw Error(fmt::format("--switch-output {} is no time or size", item),
                  "Give a number with s, m, h or d, a number with B, K, M or G, or signal.");
    }
    chunks.size = std::max(chunks.size, size_in(item));
    chunks.interval_ns = std::max(chunks.interval_ns, time_in(item));
  }
  if (max_files_ == 0U) throw Error("--switch-max-files 0 would keep nothing", "Give 1 or more.");
  if (!max_size_.empty() && chunks.max_total_size == 0) {
    throw Error(fmt::format("--switch-max-size {} is no size", max_size_), "Give a number with B, K, M or G.");
  }
  return chunks;
}

}  // namespace jitprof::cli
