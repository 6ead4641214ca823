#include "symbols/frame.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <deque>

#include "jitdump/side_format.h"

namespace jitprof::symbols {
namespace {

struct TextHash {
  size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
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
  using Key = std::tuple<const void*, const void*, const void*, const void*, uint32_t, FrameKind, uint8_t>;

  std::deque<std::string> storage;
  boost::unordered_flat_set<std::string_view, TextHash> texts;
  boost::unordered_flat_map<Key, FrameId> ids;
};

FrameTable::FrameTable() : index_(std::make_unique<Index>()) {}
FrameTable::FrameTable(FrameTable&&) noexcept = default;
FrameTable& FrameTable::operator=(FrameTable&&) noexcept = default;
FrameTable::~FrameTable() = default;

std::string_view FrameTable::intern(std::string_view text) {
  if (text.empty()) return {};
  const auto found = index_->texts.find(text);
  return found != index_->texts.end() ? *found : *index_->texts.insert(index_->storage.emplace_back(text)).first;
}

FrameId FrameTable::intern(Frame frame) {
  for (std::string_view* text : {&frame.name, &frame.signature, &frame.library, &frame.file}) *text = intern(*text);
  const Index::Key key{
      frame.name.data(), frame.signature.data(), frame.library.data(), frame.file.data(), frame.line, frame.kind,
      frame.marks};
  const auto [entry, is_new] = index_->ids.try_emplace(key, frames_.size());
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

FrameId FrameTable::intern_unnamed(std::string_view cause, FrameKind kind, std::string_view library) {
  return intern({.name = fmt::format("{}{}]", jitdump::kUnnamedPrefix, cause), .library = library, .kind = kind});
}

}  // namespace jitprof::symbols
