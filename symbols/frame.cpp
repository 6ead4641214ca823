#include "symbols/frame.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <memory_resource>

#include "jitdump/side_format.h"

namespace jitprof::symbols {
namespace {

/// With its hash, so that a growing table need not read the text again.
struct Text {
  const char* data;
  uint32_t size;
  uint32_t hash;

  std::string_view view() const { return {data, size}; }
  bool operator==(const Text& other) const { return hash == other.hash && view() == other.view(); }
  friend size_t hash_value(const Text& text) { return text.hash; }
};

struct Key {
  std::array<const char*, 4> texts;
  uint64_t numbers;

  bool operator==(const Key&) const = default;
  friend size_t hash_value(const Key& key) { return XXH3_64bits(&key, sizeof(key)); }
};

std::string_view cause_in(std::string_view name, std::string_view prefix) {
  if (!name.starts_with(prefix) || !name.ends_with(']')) return {};
  return name.substr(prefix.size(), name.size() - prefix.size() - 1);
}

}  // namespace

std::string_view name_of(FrameKind kind) {
  constexpr std::array<std::string_view, 10> kNames = {"interpreted", "C1",     "C2",     "compiled", "JNI",
                                                       "stub",        "native", "kernel", "marker",   "unknown"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view Frame::unnamed_cause() const { return cause_in(name, jitdump::kUnnamedPrefix); }

std::string_view Frame::incomplete_cause() const { return cause_in(name, jitdump::kIncompletePrefix); }

struct FrameTable::Index {
  std::pmr::monotonic_buffer_resource storage;
  boost::unordered_flat_set<Text> texts;
  boost::unordered_flat_map<Key, FrameId> ids;
};

FrameTable::FrameTable() : index_(std::make_unique<Index>()) {}
FrameTable::FrameTable(FrameTable&&) noexcept = default;
FrameTable& FrameTable::operator=(FrameTable&&) noexcept = default;
FrameTable::~FrameTable() = default;

std::string_view FrameTable::intern(std::string_view text) {
  if (text.empty()) return {};
  const Text wanted{text.data(), static_cast<uint32_t>(text.size()),
                    static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()))};
  if (const auto found = index_->texts.find(wanted); found != index_->texts.end()) return found->view();
  auto* copy = static_cast<char*>(index_->storage.allocate(text.size(), 1));
  std::ranges::copy(text, copy);
  return index_->texts.insert({copy, wanted.size, wanted.hash}).first->view();
}

FrameId FrameTable::intern(Frame frame) {
  for (std::string_view* text : {&frame.name, &frame.signature, &frame.library, &frame.file}) *text = intern(*text);
  return intern_with_own_text(frame);
}

FrameId FrameTable::intern_with_own_text(const Frame& frame) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the addresses are the key.
  const Key key{{frame.name.data(), frame.signature.data(), frame.library.data(), frame.file.data()},
                uint64_t{frame.line} << 16 | static_cast<uint64_t>(frame.kind) << 8 | frame.marks};
  const auto [entry, is_new] = index_->ids.try_emplace(key, frames_.size());
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

FrameId FrameTable::intern_unnamed(std::string_view cause, FrameKind kind, std::string_view library) {
  return intern({.name = fmt::format("{}{}]", jitdump::kUnnamedPrefix, cause), .library = library, .kind = kind});
}

}  // namespace jitprof::symbols
