#include "cli/view_options.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "recorder/process/proc_files.h"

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
    const std::optional<uint32_t> id = recorder::parse_id(item);
    if (!id)
      throw Error(fmt::format("'{}' is not a process or thread id", item), "Give numbers, or names with --comms.");
    ids.push_back(*id);
  }
  return ids;
}

}  // namespace

std::vector<Option> InputOptions::around(const std::vector<Option>& own, const Argument& argument) {
  std::vector<Option> options = without_input(own);
  options.insert(
      options.begin(),
      {"-i,--input", &inputs_, "FILE",
       "The recording; - is standard input. Several, a folder or a pattern are read as one (default: perf.data)"});
  options.push_back(argument.name.empty() ? Option{"more", &words_, "FILE", "More recordings, after -i"}
                                          : Option{"argument", &words_, argument.name, argument.help});
  return options;
}

std::string InputOptions::take_argument() {
  for (auto word = words_.end(); word != words_.begin();) {
    if (--word; !inputs_.empty() && names_recordings(*word)) continue;
    std::string argument = std::move(*word);
    words_.erase(word);
    return argument;
  }
  return "";
}

std::vector<Option> InputOptions::without_input(const std::vector<Option>& own) {
  std::vector<Option> options = own;
  options.insert(options.begin(), {"-f,--force", &force_, "", "Read a recording that another user owns"});
  return options;
}

std::vector<Option> ViewOptions::with_filters(const std::vector<Option>& own) {
  std::vector<Option> options = {
      {"--pid", &pids_, "PID,...", "Only these processes"},
      {"--tid", &tids_, "TID,...", "Only these threads"},
      {"-c,--comms", &thread_names_, "NAME,...", "Only threads with these names; names may hold * and ?"},
      {"-d,--dsos", &libraries_, "NAME,...", "Only these libraries; Java code is in [JIT]"},
      {"-S,--symbols", &symbols_, "NAME,...", "Only these methods and functions"},
      {"--method", &methods_, "TEXT", "Only stacks with this text in the name of a frame"},
      {"--event", &events_, "NAME", "Only this event"},
      {"--time", &time_, "START,STOP", "Only this range, in seconds; +2 is two seconds after the first sample"},
      {"--no-idle", &no_idle_, "", "Leave out the time in which pool and VM threads wait for work"},
      {"--no-repair", &no_repair_, "", "Show inlined methods as the JVM labelled them, stray labels included"},
  };
  options.insert(options.begin(), own.begin(), own.end());
  return options;
}

std::vector<std::string> InputOptions::words() const {
  if (inputs_.empty() && !words_.empty()) {
    throw Error(fmt::format("the argument '{}' was not expected", words_.front()), "Name the recording with -i.");
  }
  if (inputs_.empty() && access("perf.data", F_OK) != 0 && errno == ENOENT) {
    throw Error("cannot open perf.data: No such file or directory",
                "Make one with jitprof record, or name another recording with -i.");
  }
  std::vector<std::string> words = inputs_.empty() ? std::vector<std::string>{"perf.data"} : inputs_;
  words.insert(words.end(), words_.begin(), words_.end());
  return words;
}

std::vector<perfdata::Recording> InputOptions::open(const std::vector<std::string>& words) const {
  std::vector<perfdata::Recording> recordings;
  for (const std::string& path : recording_paths(words)) {
    if (!force_) perfdata::require_own_file(path);
    recordings.emplace_back(path);
  }
  return recordings;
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
          .hides_idle = no_idle_,
          .scopes = no_repair_ ? symbols::Scopes::kUnrepaired : symbols::Scopes::kRepaired};
}

void refuse_to_replace(perfdata::Recordings recordings, const std::string& output) {
  for (const perfdata::Recording& recording : recordings) {
    if (std::error_code ignored; std::filesystem::equivalent(recording.path(), output, ignored)) {
      throw Error(fmt::format("{} is the recording itself", output), "Name another file for the output.");
    }
  }
}

OutputFile output_of(perfdata::Recordings recordings, const std::string& path) {
  refuse_to_replace(recordings, path);
  return OutputFile(path);
}

}  // namespace jitprof::cli
