#pragma once

#include <unordered_map>
#include <utility>

#include "recorder/process/proc_files.h"

namespace jitprof::recorder {

/// Translates the thread ids of a process that may have a pid namespace of its own.
class ThreadIds {
 public:
  explicit ThreadIds(uint32_t pid) : pid_(pid), are_ours_(TaskStatus(pid).inner_id() == pid) {}

  /// The threads are listed again for an unknown id at most once between two calls of this.
  void expect_new_threads() { is_current_ = false; }

  /// 0 if the thread ended before it was seen.
  uint32_t ours(uint32_t inner_id) {
    if (are_ours_) return inner_id;
    if (!by_inner_id_.contains(inner_id) && !std::exchange(is_current_, true)) list();
    const auto found = by_inner_id_.find(inner_id);
    return found != by_inner_id_.end() ? found->second : 0;
  }

 private:
  void list() {
    std::unordered_map<uint32_t, uint32_t> known;
    for (const auto& [inner_id, tid] : by_inner_id_) known[tid] = inner_id;
    // Those that have just ended may still have samples in the ring, so they stay for one more round.
    std::erase_if(by_inner_id_, [&](const auto& ids) { return ended_.contains(ids.second); });
    for (const uint32_t tid : threads_of(pid_)) {
      if (known.erase(tid) == 0) by_inner_id_[TaskStatus(tid).inner_id()] = tid;
    }
    ended_ = std::move(known);
  }

  uint32_t pid_;
  bool are_ours_;
  bool is_current_ = false;
  std::unordered_map<uint32_t, uint32_t> by_inner_id_;
  std::unordered_map<uint32_t, uint32_t> ended_;
};

}  // namespace jitprof::recorder
