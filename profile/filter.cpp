#include "profile/filter.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace jitprof::profile {
namespace {

std::optional<Moment> parse_moment(std::string_view text, Moment if_empty) {
  if (text.empty()) return if_empty;
  const bool is_relative = text.starts_with('+');
  // A double would lose the nanoseconds of a long uptime.
  const std::string digits(text.substr(is_relative ? 1 : 0));
  char* end = nullptr;
  const long double seconds = std::strtold(digits.c_str(), &end);
  if (digits.empty() || *end != '\0' || !(seconds >= 0 && seconds < 9e9L)) return std::nullopt;
  return Moment{static_cast<uint64_t>(std::llround(seconds * kNsPerSecond)), is_relative};
}

bool has_wildcard(std::string_view pattern) { return pattern.find_first_of("*?") != std::string_view::npos; }

bool matches(const std::string& pattern, std::string_view text) {
  // Without a wildcard, "[JIT]" is a name and no set of letters.
  return has_wildcard(pattern) ? fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0 : pattern == text;
}

bool lets_through(const std::vector<std::string>& patterns, std::string_view text) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const auto& pattern) { return matches(pattern, text); });
}

bool lets_through(const std::vector<uint32_t>& ids, uint32_t id) { return ids.empty() || std::ranges::count(ids, id); }

}  // namespace

TimeRange parse_time_range(const std::string& text) {
  const size_t comma = std::min(text.find(','), text.size());
  const std::optional<Moment> start = parse_moment(text.substr(0, comma), TimeRange().start);
  const std::optional<Moment> stop = parse_moment(text.substr(std::min(comma + 1, text.size())), TimeRange().stop);
  if (!start || !stop || (start->is_relative == stop->is_relative && start->ns > stop->ns)) {
    throw Error(fmt::format("'{}' is not a time range", text),
                "Give START,STOP in seconds. --time +2, leaves out the first two.");
  }
  return {*start, *stop};
}

bool Filter::selects_event(std::string_view name) const {
  return lets_through(events, name) || lets_through(events, name.substr(0, name.rfind(':')));
}

bool Filter::selects_thread(uint32_t pid, uint32_t tid, std::string_view name) const {
  return lets_through(pids, pid) && lets_through(tids, tid) && lets_through(thread_names, name);
}

bool Filter::selects_frame(const symbols::Frame& frame) const {
  return lets_through(symbols, frame.name) &&
         (lets_through(libraries, base_name(frame.library)) || lets_through(libraries, frame.library));
}

bool Filter::selects_method(const symbols::Frame& frame) const {
  return methods.empty() || std::ranges::any_of(methods, [&](const std::string& part) {
           if (has_wildcard(part)) return matches("*" + part + "*", frame.name);
           return frame.name.find(part) != std::string_view::npos;
         });
}

}  // namespace jitprof::profile
