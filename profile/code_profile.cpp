#include "profile/code_profile.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "profile/call_index.h"

namespace jitprof::profile {
namespace {

class SpotCollector {
 public:
  explicit SpotCollector(SampledSpots& sampled) : sampled_(sampled) {}

  void operator()(const RecordedSample& recorded) {
    const StackId stack = intern_call(recorded, callers_of(recorded), recorded.addresses.front());
    sampled_.amounts.resize(std::max<size_t>(sampled_.amounts.size(), recorded.profile_event + 1));
    auto& amounts = sampled_.amounts[recorded.profile_event];
    const auto [entry, is_new] = amounts_.try_emplace(uint64_t{recorded.profile_event} << 32 | stack, amounts.size());
    if (is_new) amounts.emplace_back(stack, Amount());
    amounts[entry->second].second += {1, std::max<uint64_t>(recorded.sample.period, 1)};
  }

 private:
  StackId callers_of(const RecordedSample& recorded) {
    callers_.resize(std::max<size_t>(callers_.size(), recorded.callers_number + 1), kNoStack);
    StackId& callers = callers_[recorded.callers_number];
    if (recorded.callers_number != 0 && callers != kNoStack) return callers;
    callers = kNoStack;
    for (size_t depth = recorded.addresses.size(); --depth > 0;) {
      callers = intern_call(recorded, callers, recorded.addresses[depth]);
    }
    return callers;
  }

  StackId intern_call(const RecordedSample& recorded, StackId caller, symbols::CodeAddress address) {
    const uint64_t meaning = recorded.resolver.meaning_at(recorded.sample.pid, recorded.sample.time, address);
    const auto [known, is_new] = spots_by_meaning_.try_emplace(meaning << 1 | (address.is_call ? 1 : 0));
    if (is_new) known->second = intern_spot(recorded, address);
    return stacks_.intern(sampled_.stacks, caller, known->second);
  }

  const void* first_bytes_of(const symbols::MachineCode& code) {
    if (code.jit == nullptr) return code.bytes.data();
    code.jit->dump->count_read();
    return first_bytes_.try_emplace(code.jit->identity(), code.bytes.data()).first->second;
  }

  uint32_t intern_spot(const RecordedSample& recorded, symbols::CodeAddress address) {
    const uint32_t pid = recorded.sample.pid;
    const uint64_t time = recorded.sample.time;
    const symbols::Site site = recorded.resolver.site_at(pid, time, address);
    const std::span<const symbols::FrameId> frames = recorded.resolver.frames_at(pid, time, address);
    // Code with no bytes is told apart by its frame.
    const CodeKey key(first_bytes_of(site.whole), site.whole.bytes.empty() ? frames.back() : 0);
    const auto [code, is_new_code] = code_.try_emplace(key, sampled_.code.size());
    if (is_new_code) sampled_.code.push_back({site.whole, frames.back(), &recorded.resolver, pid, time});
    const auto [spot, is_new] = spots_.try_emplace({code->second, site.offset, address.is_call}, sampled_.spots.size());
    if (is_new) sampled_.spots.push_back({code->second, site.offset, address.is_call, {frames.begin(), frames.end()}});
    return spot->second;
  }

  using CodeKey = std::pair<const void*, symbols::FrameId>;

  SampledSpots& sampled_;
  /// Each chunk has its own copy of a compilation.
  boost::unordered_flat_map<symbols::JitCode::Identity, const void*> first_bytes_;
  boost::unordered_flat_map<CodeKey, uint32_t> code_;
  boost::unordered_flat_map<std::tuple<uint32_t, uint64_t, bool>, uint32_t> spots_;
  boost::unordered_flat_map<uint64_t, uint32_t> spots_by_meaning_;
  CallIndex stacks_;
  boost::unordered_flat_map<uint64_t, uint32_t> amounts_;  ///< by event and stack
  std::vector<StackId> callers_;                           ///< by RecordedSample::callers_number
};

}  // namespace

CodeProfile::CodeProfile(const Filter& filter)
    : OpenProfile(
          {.filter = filter, .lines = symbols::Lines::kJit, .keeps_code = true, .visit = SpotCollector(*this)}) {}

}  // namespace jitprof::profile
