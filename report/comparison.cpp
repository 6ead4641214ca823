#include "report/comparison.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "profile/totals.h"

namespace jitprof::report {
namespace {

using symbols::FrameKind;

/// That chance alone puts all of a method's samples on one side. A profile has thousands of methods. Equal sides need
/// 20 samples.
constexpr double kMostChance = 1e-6;

/// The weight in which a side could have a method without showing it.
struct Blind {
  double to_java = 0;
  double to_native = 0;
};

std::array<Blind, 2> blind_weights(const profile::Profile& profile) {
  std::vector<bool> hides_java(profile.stacks.size());
  for (profile::StackId id = 0; id < hides_java.size(); ++id) {
    const symbols::Frame& frame = profile.leaf_of(id);
    const profile::StackId caller = profile.stacks[id].caller;
    const bool is_native = frame.kind == FrameKind::kNative || frame.kind == FrameKind::kKernel;
    hides_java[id] = (caller != profile::kNoStack && hides_java[caller]) || !frame.incomplete_cause().empty() ||
                     (!is_native && !frame.unnamed_cause().empty());
  }
  std::array<Blind, 2> blind;
  for (const profile::Tally& tally : profile.tallies) {
    const auto weight = static_cast<double>(tally.amount.weight);
    if (hides_java[tally.stack]) blind[tally.thread].to_java += weight;
    if (hides_java[tally.stack] || tally.amount.samples == 0 || !profile.leaf_of(tally.stack).unnamed_cause().empty()) {
      blind[tally.thread].to_native += weight;
    }
  }
  return blind;
}

/// Whether the `other` side would have shown a method that has `seen` of `own`. It is expected to take the same time
/// or the same share there, whichever is less, so neither a shorter recording nor a lower rate removes a method.
bool would_show(profile::Amount seen, profile::Amount own, profile::Amount other, double blind_weight) {
  const double length = static_cast<double>(other.weight) / static_cast<double>(own.weight);
  const double samples = static_cast<double>(other.samples) / static_cast<double>(own.samples);
  const double chance = std::pow(1 + samples / std::max(length, 1.0), -static_cast<double>(seen.samples));
  return chance < kMostChance && 2 * blind_weight < static_cast<double>(seen.weight) * std::min(length, 1.0);
}

Presence presence_of(const MethodChange& method, const symbols::Frame& frame, const Comparison& comparison,
                     const std::array<Blind, 2>& blind) {
  const size_t own = method.total[0].weight > 0 ? 0 : 1;
  const size_t other = 1 - own;
  if (method.total[other].weight > 0 || frame.kind == FrameKind::kMarker || !frame.unnamed_cause().empty() ||
      !would_show(method.total[own], comparison.sides[own].whole, comparison.sides[other].whole,
                  symbols::is_jit(frame.kind) ? blind[other].to_java : blind[other].to_native)) {
    return Presence::kBothOrUnknown;
  }
  return own == 0 ? Presence::kRemoved : Presence::kAdded;
}

}  // namespace

std::string_view name_of(Presence presence) {
  constexpr std::array kNames = {"", "added", "removed"};
  return kNames[static_cast<size_t>(presence)];
}

std::vector<MethodChange> method_changes(const Comparison& comparison) {
  const profile::Profile& profile = comparison.profile;
  std::unordered_map<const char*, uint32_t> by_name;
  std::vector<const symbols::Frame*> examples;
  std::vector<uint32_t> groups;
  for (profile::StackId stack = 0; stack < profile.stacks.size(); ++stack) {
    const auto [entry, is_new] = by_name.try_emplace(profile.leaf_of(stack).name.data(), examples.size());
    if (is_new) examples.push_back(&profile.leaf_of(stack));
    groups.push_back(entry->second);
  }

  std::array<std::vector<const profile::Tally*>, 2> tallies;
  for (const profile::Tally& tally : profile.tallies) tallies[tally.thread].push_back(&tally);
  std::vector<MethodChange> methods(examples.size());
  profile::Totals totals(profile, std::move(groups));
  for (size_t side = 0; side < tallies.size(); ++side) {
    for (const profile::Total& sum : totals.sum(tallies[side])) {
      methods[sum.group].self[side] += sum.self;
      methods[sum.group].total[side] += sum.total;
    }
  }

  const std::array<Blind, 2> blind = blind_weights(profile);
  for (size_t id = 0; id < methods.size(); ++id) {
    methods[id].name = examples[id]->name;
    methods[id].presence = presence_of(methods[id], *examples[id], comparison, blind);
  }
  std::erase_if(methods, [](const MethodChange& each) { return each.total[0].weight + each.total[1].weight == 0; });
  return methods;
}

}  // namespace jitprof::report
