#include "profile/code_profile.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "profile/call_index.h"

namespace jitprof::profile {
namespace {

class SpotCollector {
 public:
  explicit SpotCollector(SampledSpots& sampled) : sampled_(sampled) {}

  void operator()(const RecordedSample& recorded) {
    sampled_.amounts.resize(std::max<size_t>(sampled_.amounts.size(), recorded.profile_event + 1));
    auto& amounts = sampled_.amounts[recorded.profile_event];
    Callers& callers = callers_of(recorded);
    if (!recorded.repeats_leaf || callers.latest_event != recorded.profile_event) {
      const StackId stack = intern_calls(recorded, callers.stack, recorded.addresses.first(1));
      const auto [entry, is_new] = amounts_.try_emplace(uint64_t{recorded.profile_event} << 32 | stack, amounts.size());
      if (is_new) amounts.emplace_back(stack, Amount());
      callers = {callers.stack, recorded.profile_event, entry->second};
    }
    amounts[callers.latest_amount].second += {1, std::max<uint64_t>(recorded.sample.period, 1)};
  }

 private:
  struct Callers {
    StackId stack = kNoStack;
    // Where the latest sample with them was counted.
    uint32_t latest_event = 0;
    uint32_t latest_amount = 0;
  };

  Callers& callers_of(const RecordedSample& recorded) {
    callers_.resize(std::max<size_t>(callers_.size(), recorded.callers_number + 1));
    Callers& callers = callers_[recorded.callers_number];
    if (recorded.callers_number != 0 && callers.stack != kNoStack) return callers;
    callers.stack = intern_calls(recorded, kNoStack, recorded.addresses.subspan(1));
    return callers;
  }

  StackId intern_calls(const RecordedSample& recorded, StackId stack, std::span<const symbols::CodeAddress> addresses) {
    const auto meanings = recorded.resolver.meanings_at(recorded.sample.pid, recorded.sample.time, addresses);
    for (size_t depth = addresses.size(); depth-- > 0;) {
      const auto [known, is_new] =
          spots_by_meaning_.try_emplace(meanings[depth] << 1 | (addresses[depth].is_call ? 1 : 0));
      if (is_new) known->second = intern_spot(recorded, addresses[depth]);
      stack = stacks_.intern(sampled_.stacks, stack, known->second);
    }
    return stack;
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
  std::vector<Callers> callers_;                           ///< by RecordedSample::callers_number
};

}  // namespace

CodeProfile::CodeProfile(const Filter& filter)
    : OpenProfile(
          {.filter = filter, .lines = symbols::Lines::kJit, .keeps_code = true, .visit = SpotCollector(*this)}) {}

}  // namespace jitprof::profile
