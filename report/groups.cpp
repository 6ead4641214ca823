#include "report/groups.h"

#include <xxhash.h>

namespace jitprof::report {
namespace {

uint64_t with_text(uint64_t id, std::string_view text) { return XXH3_64bits_withSeed(text.data(), text.size(), id); }

}  // namespace

uint64_t joined_id(uint64_t whole, uint64_t part) { return XXH3_64bits_withSeed(&part, sizeof(part), whole); }

// A method goes by its signature and not by its label, which changes once an overload is sampled.
uint32_t Groups::of_frame(symbols::FrameId frame, symbols::FrameId host) {
  const bool is_selected = filter_.selects_frame(profile_.frames[frame]);
  uint64_t id = is_selected ? 1 : 0;
  for (const SortKey key : keys_) {
    const symbols::Frame& described = profile_.frames[key == SortKey::kCompiledMethod ? host : frame];
    if (key == SortKey::kMethod || key == SortKey::kCompiledMethod) {
      id = with_text(with_text(id, described.name), described.signature);
    } else if (!is_about_thread(key)) {
      id = with_text(id, labels_->label_of(described, key));
    }
  }
  const auto [entry, is_new] = frames_by_id_.try_emplace(id, frames_.size());
  if (is_new) frames_.push_back({id, frame, host, is_selected});
  return entry->second;
}

std::vector<uint32_t> Groups::of_stacks() {
  if (labelled_frames_ != profile_.frames.size()) labels_.emplace(profile_.frames);
  labelled_frames_ = profile_.frames.size();
  const bool needs_host = std::ranges::count(keys_, SortKey::kCompiledMethod) > 0;
  std::vector<symbols::FrameId> hosts;
  std::vector<uint32_t> groups;
  groups.reserve(profile_.stacks.size());
  for (const profile::Stack& stack : profile_.stacks) {
    symbols::FrameId host = stack.frame;
    if (needs_host) host = hosts.emplace_back(profile_.frames[host].is_inlined() ? hosts[stack.caller] : host);
    const auto [entry, is_new] = by_frame_and_host_.try_emplace(uint64_t{host} << 32 | stack.frame);
    if (is_new) entry->second = of_frame(stack.frame, host);
    groups.push_back(entry->second);
  }
  return groups;
}

uint32_t Groups::of_thread(const profile::Thread& thread) {
  ThreadGroup group{};
  for (const SortKey key : keys_) {
    group.cells.push_back(is_about_thread(key) ? report::label_of(profile_, thread, key) : "");
    group.id = with_text(group.id, group.cells.back());
  }
  const auto [entry, is_new] = threads_by_id_.try_emplace(group.id, threads_.size());
  if (is_new) threads_.push_back(std::move(group));
  return entry->second;
}

std::string Groups::label_of(uint32_t frame_group, SortKey key) const {
  const FrameGroup& group = frames_[frame_group];
  return labels_->label_of(profile_.frames[key == SortKey::kCompiledMethod ? group.host : group.frame], key);
}

}  // namespace jitprof::report
