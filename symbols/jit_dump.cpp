#include "symbols/jit_dump.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <numeric>

#include "symbols/names.h"

namespace jitprof::symbols {
namespace {

constexpr size_t kLargeFileSize = 64 << 20;
/// One read can fault in 2 MB, where the page cache has large folios.
constexpr uint64_t kReadsBetweenChecks = 16;

/// How much of this process's mapped files is in memory.
uint64_t resident_file_bytes() {
  static const Descriptor statm(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  uint64_t pages = 0;
  if (pread(statm.get(), text.data(), text.size() - 1, 0) > 0) std::sscanf(text.data(), "%*u %*u %" SCNu64, &pages);
  return pages * sysconf(_SC_PAGESIZE);
}

uint64_t index_of(const JitCode* code) { return code->load->index; }

JitCode* with_index(const std::vector<JitCode*>& by_index, uint64_t index) {
  const auto found = std::ranges::lower_bound(by_index, index, {}, index_of);
  return found != by_index.end() && index_of(*found) == index ? *found : nullptr;
}

void note_ending(std::vector<std::string>& notes, const std::string& path, jitdump::Ending ending) {
  if (ending == jitdump::Ending::kWhole) return;
  notes.push_back(fmt::format("{} is {}; the records before that point are used.", path,
                              ending == jitdump::Ending::kCut ? "cut short" : "damaged"));
}

}  // namespace

JitDump::JitDump(std::string path, const std::function<uint64_t(uint64_t)>& time_of_cycles)
    : path_(std::move(path)),
      dump_file_(path_),
      dump_(jitdump::parse_dump(dump_file_.bytes(), path_, [this] { count_read(); })) {
  if ((dump_.header.flags & jitdump::kArchTimestamps) != 0) {
    for (jitdump::LoadedCode& load : dump_.loads) load.time = time_of_cycles(load.time);
    for (jitdump::CodeMove& move : dump_.moves) move.time = time_of_cycles(move.time);
  }
  // Second, because a live agent writes the side file first: every load that was read has its details.
  open_side_file();
  check_names();
  index_code();
  timeline_ = side_ ? Timeline(placements(), side_->unloads) : Timeline(placements());
}

void JitDump::count_read() const {
  if (dump_bytes().size() + side_bytes().size() < kLargeFileSize || ++reads_ % kReadsBetweenChecks != 0 ||
      resident_file_bytes() < resident_after_release_ + kLargeFileSize)
    return;
  for (const Bytes file : {dump_bytes(), side_bytes()})
    madvise(const_cast<uint8_t*>(file.data()), file.size(), MADV_DONTNEED);
  resident_after_release_ = resident_file_bytes();
}

void JitDump::open_side_file() {
  const std::string path = jitdump::side_path_of(path_);
  if (access(path.c_str(), F_OK) != 0) return;
  side_file_ = MappedFile(path);
  side_ = jitdump::parse_side_file(side_file_.bytes(), path, [this] { count_read(); });
  side_is_foreign_ = side_->header.dump_time != dump_.header.time;
  if (side_is_foreign_) side_.reset();
}

void JitDump::check_names() const {
  for (const jitdump::LoadedCode& load : dump_.loads) check_name_size(load.name, path_);
  if (!side_) return;
  const std::string path = jitdump::side_path_of(path_);
  for (const jitdump::Method& method : side_->methods) {
    for (const std::string_view text : {method.name, method.signature, method.source}) check_name_size(text, path);
  }
}

void JitDump::index_code() {
  code_.reserve(dump_.loads.size());
  for (const jitdump::LoadedCode& load : dump_.loads) by_index_.push_back(&code_.emplace_back(JitCode{this, &load}));
  if (!std::ranges::is_sorted(by_index_, {}, index_of)) std::ranges::stable_sort(by_index_, {}, index_of);
  scopes_.resize(code_.size());
  if (!side_) return;
  for (const jitdump::DescribedCode& details : side_->code) {
    if (JitCode* code = with_index(by_index_, details.index)) code->details = &details;
  }
}

std::vector<Placement> JitDump::placements() const {
  std::vector<Placement> placements;
  placements.reserve(code_.size() + dump_.moves.size());
  for (const JitCode& code : code_) {
    // The agent replaces the side file first, so the dump can still hold code whose unload has been dropped.
    const bool is_dropped = code.details == nullptr && complete_from() != 0;
    placements.push_back({.address = code.load->address,
                          .size = is_dropped ? 0 : code.load->code.size(),
                          .reported_at = code.load->time,
                          .code = static_cast<uint32_t>(placements.size()),
                          .is_stub = code.details != nullptr && code.details->kind == jitdump::CodeKind::kStub});
  }
  std::vector<size_t> latest_stay(code_.size());
  std::iota(latest_stay.begin(), latest_stay.end(), 0);
  for (const jitdump::CodeMove& move : dump_.moves) {
    const JitCode* code = code_with_index(move.index);
    if (code == nullptr) continue;
    Placement& left = placements[std::exchange(latest_stay[code - code_.data()], placements.size())];
    Placement entered = left;
    left.ends_at = entered.reported_at = move.time;
    entered.address = move.new_address;
    placements.push_back(entered);
  }
  return placements;
}

const JitCode* JitDump::code_with_index(uint64_t index) const { return with_index(by_index_, index); }

uint64_t JitDump::stopped_at() const {
  return side_ && side_->header.stopped_at != 0 ? side_->header.stopped_at : kForever;
}

JitHit JitDump::find(uint64_t address, uint64_t time) const {
  if (time >= stopped_at()) return {};
  const auto [placement, holds_until] = timeline_.find(address, time);
  // Up to its report, code may have had a predecessor that was dropped.
  if (time < complete_from() && (placement == nullptr || time < placement->reported_at)) {
    return {.holds_until = std::min(holds_until, complete_from())};
  }
  return {.code = placement == nullptr ? nullptr : &code_[placement->code],
          .start = placement == nullptr ? 0 : placement->address,
          .holds_until = std::min(holds_until, stopped_at())};
}

bool JitDump::is_freed(const JitCode& code) const {
  const auto [placement, holds_until] = timeline_.find(code.load->address, code.load->time);
  return placement == nullptr || &code_[placement->code] != &code || holds_until != kForever;
}

const jitdump::ScopeTable* JitDump::scopes_of(const JitCode& code) const {
  if (code.details == nullptr || code.details->range_count == 0) return nullptr;
  auto& table = scopes_[&code - code_.data()];
  if (table == nullptr) {
    count_read();
    table = std::make_unique<std::optional<jitdump::ScopeTable>>(side_->scopes_of(*code.details));
    if (!*table) ++damaged_scope_tables_;
  }
  return *table ? &**table : nullptr;
}

std::vector<std::string> JitDump::notes() const {
  std::vector<std::string> notes;
  const std::string side_path = jitdump::side_path_of(path_);
  note_ending(notes, path_, dump_.ending);
  if (side_) note_ending(notes, side_path, side_->ending);
  if (side_is_foreign_) {
    notes.push_back(
        fmt::format("{} does not belong to its dump, so inlined methods, tiers and unloads are unknown.", side_path));
  }
  if (damaged_scope_tables_ > 0) {
    notes.push_back(
        fmt::format("{} is damaged, or inlines more than {} levels deep: {} compiled methods are shown without their "
                    "inlined methods and lines.",
                    side_path, jitdump::kMaxInlineDepth, damaged_scope_tables_));
  }
  return notes;
}

}  // namespace jitprof::symbols
