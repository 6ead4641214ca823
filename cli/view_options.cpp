#include "cli/view_options.h"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace jitprof::cli {
namespace {

std::vector<std::string> items_of(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ",")) items.emplace_back(item);
  }
  return items;
}

std::vector<uint32_t> ids_of(const std::vector<std::string>& lists) {
  std::vector<uint32_t> ids;
  for (const std::string& item : items_of(lists)) {
    const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), ids.emplace_back());
    if (error != std::errc() || *end != '\0') {
      throw Error(fmt::format("'{}' is not a process or thread id", item), "Give numbers, or names with --comms.");
    }
  }
  return ids;
}

}  // namespace

std::vector<Option> ViewOptions::around(const std::vector<Option>& own) {
  std::vector<Option> options = without_input(own);
  options.insert(options.begin(), {"-i,--input", &input_, "FILE", "The recording; - is standard input"});
  return options;
}

std::vector<Option> ViewOptions::without_input(const std::vector<Option>& own) {
  std::vector<Option> options = {
      {"-f,--force", &force_, "", "Read a recording that another user owns"},
      {"--pid", &pids_, "PID,...", "Only these processes"},
      {"--tid", &tids_, "TID,...", "Only these threads"},
      {"-c,--comms", &thread_names_, "NAME,...", "Only threads with these names; names may hold * and ?"},
      {"-d,--dsos", &libraries_, "NAME,...", "Only these libraries; Java code is in [JIT]"},
      {"-S,--symbols", &symbols_, "NAME,...", "Only these methods and functions"},
      {"--method", &methods_, "TEXT", "Only stacks with this text in the name of a frame"},
      {"--event", &events_, "NAME", "Only this event"},
      {"--time", &time_, "START,STOP", "Only this range, in seconds; +2 is two seconds after the first sample"},
      {"--no-repair", &no_repair_, "", "Show inlined methods as the JVM labelled them, stray labels included"},
  };
  options.insert(options.begin() + 1, own.begin(), own.end());
  return options;
}

perfdata::Recording ViewOptions::open(const std::string& path) const {
  if (!force_) perfdata::require_own_file(path);
  return perfdata::Recording(path);
}

profile::Filter ViewOptions::filter() const {
  return {.time = profile::parse_time_range(time_),
          .events = events_,
          .pids = ids_of(pids_),
          .tids = ids_of(tids_),
          .thread_names = items_of(thread_names_),
          .libraries = items_of(libraries_),
          .symbols = items_of(symbols_),
          .methods = methods_,
          .scopes = no_repair_ ? symbols::Scopes::kUnrepaired : symbols::Scopes::kRepaired};
}

void refuse_to_replace(const std::string& recording, const std::string& output) {
  if (std::error_code ignored; std::filesystem::equivalent(recording, output, ignored)) {
    throw Error(fmt::format("{} is the recording itself", output), "Name another file for the output.");
  }
}

OutputFile output_of(const perfdata::Recording& recording, const std::string& path) {
  refuse_to_replace(recording.path(), path);
  return OutputFile(path);
}

}  // namespace jitprof::cli
