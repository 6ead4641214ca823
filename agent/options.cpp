#include "agent/options.h"

#include <algorithm>
#include <charconv>

namespace jitprof::agent {
namespace {

/// A JVM's stubs alone take half of this. It also catches a forgotten unit.
constexpr uint64_t kLeastMaxSize = 1 << 20;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// As in the JVM's own options.
bool take_size(std::string_view& text, uint64_t& size) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  text = {end, text.end()};
  const size_t unit = text.empty() ? text.npos : std::string_view("kKmMgG").find(text.front());
  if (unit != text.npos) {
    text.remove_prefix(1);
    if (__builtin_mul_overflow(size, uint64_t{1024} << unit / 2 * 10, &size)) return false;
  }
  return error == std::errc() && size >= kLeastMaxSize;
}

}  // namespace

// "dir=" takes the rest of the text, so that a folder may have a comma in its name.
bool parse_options(std::string_view text, Options& options) {
  options.only_for_recorder = text == "recorder";
  if (take(text, "maxsize=") && !(take_size(text, options.max_size) && (text.empty() || take(text, ",")))) return false;
  if (!take(text, "dir=")) return text.empty() || options.only_for_recorder;
  // That is a limit in the wrong place, which would be ignored.
  if (text.empty() || text.size() >= options.folder.size() || text.find(",maxsize=") != text.npos) return false;
  std::ranges::copy(text, options.folder.data());
  return true;
}

}  // namespace jitprof::agent
