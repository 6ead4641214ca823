#include "report/sort_keys.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "symbols/names.h"

namespace jitprof::report {
namespace {

struct KeyNames {
  std::string_view spellings;
  std::string_view heading;
};

/// In the order of SortKey.
constexpr std::array<KeyNames, 11> kKeys = {{{"host", "Host"},
                                             {"comm", "Thread"},
                                             {"pid tgid process", "Pid:Process"},
                                             {"tid thread", "Tid:Thread"},
                                             {"dso library", "Library"},
                                             {"sym symbol method", "Method"},
                                             {"signature", "Signature"},
                                             {"srcfile", "Source file"},
                                             {"srcline line", "Source line"},
                                             {"tier", "Tier"},
                                             {"compiled", "Compiled method"}}};

std::string or_else(std::string_view text, std::string_view fallback) {
  return std::string(text.empty() ? fallback : text);
}

}  // namespace

std::string all_sort_keys() {
  std::string list;
  for (const KeyNames& key : kKeys) list += fmt::format("{}{}", list.empty() ? "" : ", ", split(key.spellings, " ")[0]);
  return list;
}

std::vector<SortKey> parse_sort_keys(std::string_view list) {
  const auto unknown = [](std::string_view word) {
    return Error(fmt::format("there is no sort key '{}'", word), fmt::format("Choose from: {}.", all_sort_keys()));
  };
  std::vector<SortKey> keys;
  for (const std::string_view word : split(list, ", ")) {
    const auto* const key = std::ranges::find_if(
        kKeys, [&](const KeyNames& names) { return std::ranges::count(split(names.spellings, " "), word) > 0; });
    if (key == kKeys.end()) throw unknown(word);
    keys.push_back(static_cast<SortKey>(key - kKeys.begin()));
  }
  if (keys.empty()) throw unknown(list);
  return keys;
}

std::string_view heading_of(SortKey key) { return kKeys[static_cast<size_t>(key)].heading; }

symbols::Lines lines_needed_for(const std::vector<SortKey>& keys, const profile::Filter& filter) {
  const auto needs_source = [](SortKey key) { return key == SortKey::kSourceFile || key == SortKey::kSourceLine; };
  if (std::ranges::none_of(keys, needs_source)) return symbols::Lines::kNone;
  const bool shows_only_jit_code = filter.libraries.size() == 1 && filter.libraries[0] == symbols::kJitLibrary;
  return shows_only_jit_code ? symbols::Lines::kJit : symbols::Lines::kAll;
}

std::string host_prefix(const profile::Profile& profile, const profile::Thread& thread) {
  const std::string_view host = profile.host_among_several(thread.host);
  return host.empty() ? "" : fmt::format("{}/", host);
}

std::string label_of(const profile::Profile& profile, const profile::Thread& thread, SortKey key) {
  if (key == SortKey::kHost) return profile.hosts[thread.host];
  if (key == SortKey::kThreadName) return label_of(thread);
  const bool is_process = key == SortKey::kProcess;
  return fmt::format("{}{}:{}", host_prefix(profile, thread),
                     static_cast<int32_t>(is_process ? thread.pid : thread.tid),
                     is_process ? thread.process_name : thread.name);
}

std::string label_of(const profile::Thread& thread) {
  return or_else(thread.name, fmt::format(":{}", static_cast<int32_t>(thread.tid)));
}

FrameLabels::FrameLabels(const symbols::FrameTable& frames) {
  boost::unordered_flat_map<const void*, std::string_view> first_signatures;
  for (symbols::FrameId id = 0; id < frames.size(); ++id) {
    const symbols::Frame& frame = frames[id];
    const std::string_view first = first_signatures.try_emplace(frame.name.data(), frame.signature).first->second;
    if (first.data() == frame.signature.data()) continue;
    std::vector<std::string_view>& signatures = signatures_.try_emplace(frame.name.data(), 1, first).first->second;
    if (std::ranges::count(signatures, frame.signature) == 0) signatures.push_back(frame.signature);
  }
}

std::string FrameLabels::method_label(const symbols::Frame& frame) const {
  const auto overloads = signatures_.find(frame.name.data());
  if (overloads == signatures_.end()) return std::string(frame.name);
  const std::vector<std::string_view>& signatures = overloads->second;
  const std::string brief = symbols::readable_signature(frame.signature);
  // A bridge method differs only in its result, and two classes can have one simple name.
  const bool is_ambiguous = std::ranges::any_of(signatures, [&](std::string_view other) {
    return other != frame.signature && symbols::readable_signature(other) == brief;
  });
  return std::string(frame.name) + (is_ambiguous ? symbols::readable_signature(frame.signature, true) : brief);
}

std::string FrameLabels::label_of(const symbols::Frame& frame, SortKey key) const {
  switch (key) {
    case SortKey::kLibrary:
      return or_else(base_name(frame.library), "-");
    case SortKey::kSignature:
      return or_else(frame.signature, "-");
    case SortKey::kSourceFile:
      return or_else(frame.file, "??");
    case SortKey::kSourceLine:
      return fmt::format("{}:{}", or_else(base_name(frame.file), "??"), frame.line);
    case SortKey::kTier:
      return std::string(name_of(frame.kind));
    default:
      return method_label(frame);
  }
}

}  // namespace jitprof::report
