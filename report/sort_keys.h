#pragma once

// The columns that --sort can name, and the text that a thread or frame has in each.

#include <string>
#include <unordered_map>
#include <vector>

#include "profile/filter.h"
#include "profile/profile.h"

namespace jitprof::report {

enum class SortKey : uint8_t {
  kHost,
  kThreadName,
  kProcess,
  kThread,
  kLibrary,
  kMethod,
  kSignature,
  kSourceFile,
  kSourceLine,
  kTier,
  kCompiledMethod,  ///< the method whose machine code ran, into which the frame may be inlined
};

/// Reads a list with commas. Throws Error for an unknown key.
std::vector<SortKey> parse_sort_keys(std::string_view list);
/// Their first spellings, with commas.
std::string all_sort_keys();

std::string_view heading_of(SortKey key);
constexpr bool is_about_thread(SortKey key) { return key <= SortKey::kThread; }
symbols::Lines lines_needed_for(const std::vector<SortKey>& keys, const profile::Filter& filter);

/// "HOST/" if the profile has several hosts, and otherwise empty.
std::string host_prefix(const profile::Profile& profile, const profile::Thread& thread);
/// For a key about threads. Ids start with that prefix.
std::string label_of(const profile::Profile& profile, const profile::Thread& thread, SortKey key);
/// The thread's name, or ":TID" if the recording has none, as in perf.
std::string label_of(const profile::Thread& thread);

class FrameLabels {
 public:
  explicit FrameLabels(const symbols::FrameTable& frames);

  /// A method has its parameters if the profile has another of the same name.
  std::string label_of(const symbols::Frame& frame, SortKey key) const;

 private:
  std::string method_label(const symbols::Frame& frame) const;

  /// Of the names that have several, by the address of the name's text.
  std::unordered_map<const char*, std::vector<std::string_view>> signatures_;
};

}  // namespace jitprof::report
