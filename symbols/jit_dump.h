#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "jitdump/dump_reader.h"
#include "jitdump/side_reader.h"
#include "symbols/timeline.h"

namespace jitprof::symbols {

class JitDump;

/// A piece of JIT code: one load of one dump. Its address in memory identifies it for as long as the dump is open.
struct JitCode {
  const JitDump* dump = nullptr;
  const jitdump::LoadedCode* load = nullptr;
  const jitdump::DescribedCode* details = nullptr;  ///< null without a side file

  /// Equal for the loads by which each chunk of a recording states the same code again.
  using Identity = std::tuple<uint32_t, uint64_t, size_t, uint64_t, std::string_view>;
  Identity identity() const {
    const bool has_id = details != nullptr && (details->compile_id != 0 || details->kind == jitdump::CodeKind::kStub);
    return {load->pid, load->address, load->code.size(), has_id ? details->compile_id : load->index, load->name};
  }
};

struct JitHit {
  const JitCode* code = nullptr;  ///< null if no code lay there
  uint64_t start = 0;             ///< where the code lay then, which is not the load's address after a move
  /// The answer is the same from the time that was asked for up to, not including, this one.
  uint64_t holds_until = kForever;
};

/// A dump and its side file, open and indexed by address and time.
class JitDump {
 public:
  /// Throws Error if the dump is unreadable or foreign. A side file that belongs to another dump is left out.
  /// `time_of_cycles` is asked only if the dump is stamped with the CPU's counter.
  explicit JitDump(std::string path, const std::function<uint64_t(uint64_t)>& time_of_cycles = std::identity());
  JitDump(const JitDump&) = delete;
  JitDump& operator=(const JitDump&) = delete;

  const std::string& path() const { return path_; }
  const jitdump::Dump& dump() const { return dump_; }
  /// Null if there is none. Scopes and details refer to its `methods`.
  const jitdump::SideFile* side() const { return side_ ? &*side_ : nullptr; }
  Bytes dump_bytes() const { return dump_file_.bytes(); }
  Bytes side_bytes() const { return side_file_.bytes(); }
  /// In file order.
  const std::vector<JitCode>& code() const { return code_; }
  /// Null if no load has that index.
  const JitCode* code_with_index(uint64_t index) const;

  /// Nothing is found from this time on, because the agent gave up. kForever if it did not.
  uint64_t stopped_at() const;
  /// Before this time, only code that lived up to it is found, because the agent dropped the rest. Mostly 0.
  uint64_t complete_from() const { return side_ ? side_->header.complete_from : 0; }
  JitHit find(uint64_t address, uint64_t time) const;
  /// Whether the code was unloaded or written over before the dump ended.
  bool is_freed(const JitCode& code) const;

  /// The code's inline scopes, decoded once. Null if it has none, or if they are damaged.
  const jitdump::ScopeTable* scopes_of(const JitCode& code) const;

  /// Call it before reading a piece of code or its names. Now and then it gives the pages of large files back to the
  /// kernel, so that they do not count as resident. Any thread may call it.
  void count_read() const;

  /// Sentences about what is cut, damaged or missing in the two files.
  std::vector<std::string> notes() const;

 private:
  void open_side_file();
  void check_names() const;
  void index_code();
  std::vector<Placement> placements() const;

  std::string path_;
  MappedFile dump_file_;
  MappedFile side_file_;
  mutable std::atomic<uint64_t> reads_ = 0;
  mutable std::atomic<uint64_t> resident_after_release_ = 0;
  jitdump::Dump dump_;
  std::optional<jitdump::SideFile> side_;
  bool side_is_foreign_ = false;
  std::vector<JitCode> code_;
  std::vector<JitCode*> by_index_;
  Timeline timeline_;
  /// Parallel to code_; null until asked for.
  mutable std::vector<std::unique_ptr<std::optional<jitdump::ScopeTable>>> scopes_;
  mutable size_t damaged_scope_tables_ = 0;
};

}  // namespace jitprof::symbols
