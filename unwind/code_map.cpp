#include "unwind/code_map.h"

#include <utility>

#include "arch/frame_depth.h"
#include "unwind/x86_64_steps.h"

namespace jitprof::unwind {

void CodeMap::map_file(uint64_t start, uint64_t size, uint64_t file_offset, const CallFrameTable* table) {
  bool replaces_code = false;
  mappings_.for_each_in(start, start + size, [&](const auto&) { replaces_code = true; });
  if (replaces_code) forget_all();
  mappings_.assign(start, start + size, {.is_file = true, .table = table, .file_start = start - file_offset});
}

// A growing code cache is reported as a whole each time, which changes nothing that is known of it.
void CodeMap::map_anonymous(uint64_t start, uint64_t size) {
  bool replaces_file = false;
  mappings_.for_each_in(start, start + size, [&](const auto& range) { replaces_file |= range.value.is_file; });
  if (replaces_file) forget_all();
  mappings_.assign(start, start + size, {});
}

Step CodeMap::native_step(const symbols::AddressMap<Region>::Range& range, uint64_t pc, bool interrupted) {
  // A return address can lie past its function's end.
  const uint64_t file_offset = pc - (interrupted ? 0 : 1) - range.value.file_start;
  if (const auto rule = range.value.table != nullptr ? range.value.table->rule_at(file_offset) : std::nullopt) {
    return {.kind = Step::Kind::kNative, .rule = *rule};
  }
  if (memory_ == nullptr) return {};
  Step step = step_in_bare_code({*memory_, pc, interrupted}, range.start, range.end);
  // glibc leaves out the few instructions between the system call and the code that only the new thread runs.
  const auto later =
      range.value.table != nullptr ? range.value.table->rule_at(file_offset + kCloneTailSize) : std::nullopt;
  if (interrupted && later && later->kind == NativeRule::Kind::kOutermost) step.kind = Step::Kind::kCloned;
  return step;
}

// Nothing is kept for an address that holds no code, since it soon may.
const Step& CodeMap::learn_step(uint64_t pc, bool interrupted) {
  const uint64_t key = key_of(pc, interrupted);
  Step step;
  if (std::optional<Step> given = source_ != nullptr ? source_->step_at(pc, interrupted) : std::nullopt) {
    step = std::move(*given);
  } else if (jvm_ != nullptr && jvm_->in_code_cache(pc)) {
    KnownBlob* known = find_or_read(pc);
    if (known == nullptr) return unknown_;
    const auto known_path = [&](uint64_t address) {
      const auto found = steps_.find(key_of(address, true));
      return found != steps_.end() ? found->second.path.get() : nullptr;
    };
    step = step_in_blob({*memory_, pc, interrupted}, *jvm_, known->blob, known_path);
    step.blob = &known->blob;
    known->keys.push_back(key);
  } else {
    const auto* range = mappings_.find(pc);
    if (range == nullptr) return unknown_;
    const bool is_early_stub = awaits_jvm_ && jvm_ == nullptr;
    step = range->value.is_file || is_early_stub ? native_step(*range, pc, interrupted)
                                                 : Step{.kind = Step::Kind::kFramePointer};
  }
  return steps_.emplace(key, std::move(step)).first->second;
}

// The function's `mov rbp, rsp` is the nearest one at which the table's rule moves from one register to the other.
std::optional<uint32_t> CodeMap::frame_depth_at(uint64_t pc) {
  constexpr uint64_t kLongestFunction = 32 << 10;
  constexpr std::array<uint8_t, 3> kSetFramePointer = {0x48, 0x89, 0xE5};
  const auto [known, is_new] = frame_depths_.try_emplace(pc);
  const auto* range = is_new && memory_ != nullptr ? mappings_.find(pc) : nullptr;
  if (range == nullptr || range->value.table == nullptr) return known->second;
  const auto has_base = [&](uint64_t address, arch::Register base) {
    const std::optional<NativeRule> rule = range->value.table->rule_at(address - range->value.file_start);
    return rule && rule->base == base;
  };
  const auto read = [&](uint64_t address, std::span<uint8_t> out) {
    return memory_->read(address, out.data(), out.size());
  };
  for (uint64_t end = pc; end > range->start + kSetFramePointer.size() && pc - end < kLongestFunction; --end) {
    const uint64_t start = end - kSetFramePointer.size();
    if (memory_->value<std::array<uint8_t, 3>>(start) == kSetFramePointer && has_base(start, arch::kRsp) &&
        has_base(end, arch::kRbp)) {
      return known->second = arch::frame_depth_at(pc, end, read);
    }
  }
  return std::nullopt;
}

CodeMap::Blobs::iterator CodeMap::find_known(uint64_t address) {
  const auto found = blobs_.upper_bound(address);
  return found != blobs_.end() && found->second.blob.code_start <= address ? found : blobs_.end();
}

CodeMap::KnownBlob* CodeMap::find_or_read(uint64_t address) {
  forget_if_replaced(address);
  if (const auto known = find_known(address); known != blobs_.end()) return &known->second;
  std::optional<hotspot::Blob> blob = jvm_->read_blob(address);
  if (!blob) return nullptr;
  for (auto old = blobs_.upper_bound(blob->code_start);
       old != blobs_.end() && old->second.blob.code_start < blob->code_end;) {
    forget(old++);
  }
  const uint64_t end = blob->code_end;
  return &blobs_.emplace(end, KnownBlob{.blob = std::move(*blob), .checked_in_batch = batch_}).first->second;
}

const hotspot::Blob* CodeMap::blob_at(uint64_t address) {
  const KnownBlob* known = jvm_ != nullptr ? find_or_read(address) : nullptr;
  return known != nullptr ? &known->blob : nullptr;
}

void CodeMap::begin_batch(bool is_told_of_unloads) {
  is_told_of_unloads_ = is_told_of_unloads;
  ++batch_;
  forgotten_blobs_.clear();
  forgotten_steps_.clear();
}

void CodeMap::forget(Blobs::iterator known) {
  for (const uint64_t key : known->second.keys) {
    forgotten_steps_.push_back(std::move(steps_.at(key)));
    steps_.erase(key);
  }
  forgotten_blobs_.push_back(blobs_.extract(known));
}

void CodeMap::forget_code(uint64_t address) {
  if (const auto known = find_known(address); known != blobs_.end()) forget(known);
}

void CodeMap::forget_if_replaced(uint64_t address) {
  const auto known = jvm_ != nullptr && jvm_->in_code_cache(address) ? find_known(address) : blobs_.end();
  if (known == blobs_.end() || std::exchange(known->second.checked_in_batch, batch_) == batch_) return;
  if (jvm_->has_replaced(known->second.blob, address)) forget(known);
}

void CodeMap::forget_all() {
  steps_.clear();
  frame_depths_.clear();
  blobs_.clear();
}

}  // namespace jitprof::unwind
