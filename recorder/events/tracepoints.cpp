#include "recorder/events/tracepoints.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/file.h"
#include "perfdata/tracing_data.h"
#include "recorder/process/proc_files.h"

namespace jitprof::recorder {
namespace {

constexpr const char* kUsualRoot = "/sys/kernel/tracing";

const std::string& root() {
  static const std::string folder = mount_point("tracefs").value_or(mount_point("debugfs").value_or("") + "/tracing");
  return folder;
}

std::string path_of(std::string name, std::string_view file) {
  std::ranges::replace(name, ':', '/');
  return fmt::format("{}/events/{}/{}", root(), name, file);
}

// Beside the folders of subsystems and of events lie files, which this must not return.
std::vector<std::string> folders_matching(const std::string& folder, const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names, [&](const std::string& name) {
    return name == "enable" || name == "filter" || name.starts_with("header_") ||
           fnmatch(pattern.c_str(), name.c_str(), 0) != 0;
  });
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::optional<Error> tracefs_problem() {
  if (access((root() + "/events/header_page").c_str(), R_OK) == 0) return std::nullopt;
  if (errno == EACCES) {
    return Error(
        fmt::format("this user may not read the tracepoints in {}", root()),
        fmt::format("Run as root, or allow it with: sudo mount -o remount,mode=750,gid={} {}", getegid(), root()));
  }
  return Error("tracefs, which lists the tracepoints, is not mounted",
               fmt::format("Mount it with: sudo mount -t tracefs nodev {}", kUsualRoot));
}

std::vector<std::string> tracepoints_matching(std::string_view pattern) {
  const std::string events = root() + "/events/";
  const size_t colon = pattern.find(':');
  std::vector<std::string> names;
  for (const std::string& subsystem : folders_matching(events, std::string(pattern.substr(0, colon)))) {
    for (const std::string& event : folders_matching(events + subsystem, std::string(pattern.substr(colon + 1)))) {
      names.push_back(fmt::format("{}:{}", subsystem, event));
    }
  }
  return names;
}

std::optional<uint64_t> tracepoint_id(const std::string& name) {
  const std::string text = read_file(path_of(name, "id")).value_or("");
  return parse_id(std::string_view(text).substr(0, text.find('\n')));
}

std::vector<uint8_t> tracing_data_of(std::vector<std::string> names) {
  const auto text_in = [](const std::string& path) { return read_file(path).value_or(""); };
  perfdata::TracingData data{.page_size = static_cast<uint32_t>(sysconf(_SC_PAGESIZE)),
                             .header_page = text_in(root() + "/events/header_page"),
                             .header_event = text_in(root() + "/events/header_event"),
                             .printk_formats = text_in(root() + "/printk_formats")};
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : names) {
    data.formats[name.substr(0, name.find(':'))].push_back(text_in(path_of(name, "format")));
  }
  return perfdata::encode_tracing_data(data);
}

}  // namespace jitprof::recorder
