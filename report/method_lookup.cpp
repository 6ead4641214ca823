#include "report/method_lookup.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/edit_distance.h"
#include "base/error.h"
#include "base/text.h"
#include "report/sort_keys.h"
#include "symbols/names.h"

namespace jitprof::report {
namespace {

constexpr size_t kMaxSuggestions = 10;

struct Candidate {
  symbols::FrameId frame = 0;
  uint64_t samples = 0;  ///< once for each time that it is on a stack
  size_t distance = 0;
};

/// Hottest first.
std::vector<Candidate> sampled_methods(const profile::CodeProfile& code) {
  std::vector<uint64_t> by_stack(code.stacks.size());
  for (const auto& amounts : code.amounts) {
    for (const auto& [stack, amount] : amounts) by_stack[stack] += amount.samples;
  }
  std::vector<uint64_t> by_frame(code.profile.frames.size());
  for (size_t id = by_stack.size(); id-- > 0;) {
    const profile::SpotStack& stack = code.stacks[id];
    if (stack.caller != profile::kNoStack) by_stack[stack.caller] += by_stack[id];
    for (const symbols::FrameId frame : code.spots[stack.spot].frames) by_frame[frame] += by_stack[id];
  }
  std::vector<Candidate> candidates;
  std::map<std::pair<const char*, const char*>, size_t> numbers;
  for (symbols::FrameId id = 0; id < by_frame.size(); ++id) {
    const symbols::Frame& frame = code.frame(id);
    if (by_frame[id] == 0 || frame.kind == symbols::FrameKind::kMarker || !frame.unnamed_cause().empty()) continue;
    const auto [entry, is_new] = numbers.try_emplace({frame.name.data(), frame.signature.data()}, candidates.size());
    if (is_new) candidates.push_back({id});
    candidates[entry->second].samples += by_frame[id];
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::samples);
  return candidates;
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase(result, ' ');
  return result;
}

bool is_named(const symbols::Frame& frame, std::string_view query, bool may_be_tail) {
  const auto opens_query = [&](std::string_view name) {
    if (!query.starts_with(name)) return false;
    const std::string rest = without_spaces(query.substr(name.size()));
    return rest.empty() || rest == frame.signature ||
           rest == without_spaces(symbols::readable_signature(frame.signature)) ||
           rest == without_spaces(symbols::readable_signature(frame.signature, true));
  };
  for (std::string_view name = frame.name; !name.empty(); name.remove_prefix(name.find_first_of(".:$") + 1)) {
    if (opens_query(name)) return true;
    if (!may_be_tail || name.find_first_of(".:$") == std::string_view::npos) break;
  }
  return false;
}

std::string list_of(const profile::CodeProfile& code, const std::vector<Candidate>& candidates) {
  const FrameLabels labels(code.profile.frames);
  std::string list;
  for (size_t i = 0; i < std::min(candidates.size(), kMaxSuggestions); ++i) {
    list += "\n  " + printable(labels.label_of(code.frame(candidates[i].frame), SortKey::kMethod));
  }
  return list;
}

}  // namespace

symbols::FrameId find_method(const profile::CodeProfile& code, std::string_view query) {
  std::vector<Candidate> candidates = sampled_methods(code);
  for (const bool may_be_tail : {false, true}) {
    std::vector<Candidate> matches;
    std::ranges::copy_if(candidates, std::back_inserter(matches),
                         [&](const Candidate& one) { return is_named(code.frame(one.frame), query, may_be_tail); });
    if (matches.size() == 1) return matches[0].frame;
    if (!matches.empty()) {
      throw Error(fmt::format("'{}' names {} sampled methods", query, matches.size()),
                  "Name one of them. The hottest are:" + list_of(code, matches));
    }
  }
  for (Candidate& one : candidates) {
    one.distance = distance_to_part(query.substr(0, query.find('(')), code.frame(one.frame).name);
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::distance);
  if (candidates.empty()) {
    throw Error(fmt::format("no sample is in '{}', or in any named method", query), "See why with: jitprof report");
  }
  const size_t limit = candidates.front().distance + 1;
  std::erase_if(candidates, [&](const Candidate& one) { return one.distance > limit; });
  throw Error(fmt::format("no sample is in '{}'", query), "The nearest names are:" + list_of(code, candidates));
}

}  // namespace jitprof::report
