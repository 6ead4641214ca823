#include "report/annotator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "arch/disassembly.h"
#include "base/text.h"

namespace jitprof::report {
namespace {

using profile::kNoStack;
using profile::StackId;

constexpr size_t kHottestRegions = 5;
/// Sampled instructions this many bytes apart or less are in one region.
constexpr uint64_t kRegionGap = 96;

/// A frame table has each text once.
bool is_same_method(const symbols::Frame& one, const symbols::Frame& other) {
  return one.name.data() == other.name.data() && one.signature.data() == other.signature.data();
}

auto innermost_of(const symbols::Frame& method, const std::vector<symbols::FrameId>& frames,
                  const profile::CodeProfile& code) {
  return std::ranges::find_if(frames,
                              [&](symbols::FrameId frame) { return is_same_method(code.frame(frame), method); });
}

void sort_hottest_first(std::vector<Listing>& listings) {
  std::ranges::stable_sort(listings, std::greater(), [](const Listing& listing) { return listing.cost.total(); });
}

}  // namespace

Annotator::Annotator(profile::CodeProfile& code, SourceFinder& sources, double percent_limit)
    : code_(code), sources_(sources), percent_limit_(percent_limit), compilations_(compilations_by_method(code)) {}

std::string_view Annotator::libjvm_of(const profile::SampledCode& code) {
  const auto [entry, is_new] = libjvms_.try_emplace({code.resolver, code.pid});
  if (!is_new) return entry->second;
  std::string_view path;
  code.resolver->processes().process(code.pid).mappings.for_each_in(0, UINT64_MAX, [&](const auto& range) {
    if (range.value.file != nullptr && base_name(range.value.file->path) == "libjvm.so") path = range.value.file->path;
  });
  // A JDK that was updated since has other sources, and then its library gave no names.
  for (symbols::FrameId id = 0; id < code_.profile.frames.size(); ++id) {
    if (code_.frame(id).library == path && code_.frame(id).unnamed_cause().empty()) return entry->second = path;
  }
  return {};
}

const SourceText* Annotator::source_of(const symbols::Frame& frame, const profile::SampledCode& code) {
  const std::string_view libjvm = libjvm_of(code);
  return sources_.find(frame.file, is_jit(frame.kind) && frame.signature.starts_with('('), libjvm);
}

std::map<uint32_t, Annotator::SpotCosts> Annotator::costs_by_code(const symbols::Frame& method, uint32_t event) const {
  std::vector<bool> holds_method;
  holds_method.reserve(code_.spots.size());
  for (const profile::Spot& spot : code_.spots) {
    holds_method.push_back(innermost_of(method, spot.frames, code_) != spot.frames.end());
  }
  std::map<uint32_t, SpotCosts> by_code;
  for (const auto& [leaf, amount] : code_.amounts[event]) {
    StackId stack = leaf;
    StackId callee = kNoStack;
    while (stack != kNoStack && !holds_method[code_.stacks[stack].spot]) {
      callee = std::exchange(stack, code_.stacks[stack].caller);
    }
    if (stack == kNoStack) continue;
    const uint32_t spot = code_.stacks[stack].spot;
    SpotCost& cost = by_code[code_.spots[spot].code][spot];
    (callee == kNoStack ? cost.cost.self : cost.cost.callees) += amount.weight;
    if (callee != kNoStack) {
      cost.callees[code_.frame(code_.spots[code_.stacks[callee].spot].frames.back()).name] += amount.weight;
    }
  }
  return by_code;
}

// Also moves what was sampled in the method's inlined callees out of its own cost.
void Annotator::add_to_source(const symbols::Frame& method, const profile::Spot& spot, Cost& cost,
                              Annotation& annotation) {
  const profile::SampledCode& code = code_.code[spot.code];
  const std::vector<symbols::FrameId> frames =
      code.machine.bytes.empty() ? spot.frames : code.resolver->frames_in(code.machine, spot.offset);
  auto own = innermost_of(method, frames, code_);
  if (own == frames.end()) --own;  // the function has several names
  if (own != frames.begin()) cost.callees += std::exchange(cost.self, 0);
  annotation.cost += cost;

  const symbols::Frame& frame = code_.frame(*own);
  const SourceText* text = source_of(frame, code);
  auto source = std::ranges::find_if(
      annotation.sources, [&](const AnnotatedSource& one) { return one.file == frame.file && one.text == text; });
  if (source == annotation.sources.end()) source = annotation.sources.insert(source, {frame.file, text});
  source->lines[frame.line] += cost;
}

Listing Annotator::outline_of(const SpotCosts& costs) const {
  const profile::SampledCode& code = code_.code[code_.spots[costs.begin()->first].code];
  Listing listing{.frame = code.frame, .machine = code.machine};
  for (const auto& [spot, cost] : costs) listing.cost += cost.cost;
  const auto siblings = compilations_.find({code_.frame(code.frame).name, code_.frame(code.frame).signature});
  if (siblings != compilations_.end()) {
    const auto found =
        std::ranges::find_if(siblings->second, [&](const Compilation& one) { return one.is(code.machine.jit); });
    if (found != siblings->second.end()) listing.compilation = *found;
  }
  return listing;
}

uint64_t Annotator::hot_weight_of(uint64_t whole, uint64_t hottest) const {
  const double weight = std::ceil(static_cast<double>(whole) * percent_limit_ / 100);
  return weight < static_cast<double>(hottest) ? static_cast<uint64_t>(std::max(weight, 0.0)) : hottest;
}

std::string Annotator::name_of_target(const profile::SampledCode& code, uint64_t target) {
  symbols::Resolver& resolver = *code.resolver;
  // The bytes are those of the time of the load. The mappings are the last ones, and may be another program's.
  const uint64_t time = code.machine.jit != nullptr ? code.machine.jit->load->time : code.time;
  if (resolver.site_at(code.pid, code.time, {code.machine.address}).whole.bytes.data() == code.machine.bytes.data()) {
    const symbols::Frame& frame = code_.frame(resolver.frames_at(code.pid, time, {target}).back());
    if (frame.unnamed_cause().empty()) return std::string(frame.name);
  }
  const uint64_t shift = code.machine.jit != nullptr ? 0 : code.machine.address - code.machine.linked_address;
  return fmt::format("{:#x}", target - shift);
}

std::vector<AnnotatedInstruction> Annotator::instructions_of(uint32_t code_number, const SpotCosts& costs) {
  const profile::SampledCode& code = code_.code[code_number];
  const symbols::MachineCode& machine = code.machine;
  std::vector<AnnotatedInstruction> instructions;
  if (!arch::can_disassemble(machine.elf_machine)) {
    std::set<uint64_t> offsets;
    for (const auto& [spot, cost] : costs) offsets.insert(code_.spots[spot].offset);
    for (const uint64_t offset : offsets) instructions.push_back({offset});
    return instructions;
  }
  std::vector<uint64_t> starts;
  for (const profile::Spot& spot : code_.spots) {
    if (spot.code == code_number && !spot.is_call) starts.push_back(spot.offset);
  }
  std::ranges::sort(starts);
  for (arch::Disassembled& decoded : arch::disassemble(machine.bytes, machine.address, starts)) {
    instructions.push_back({decoded.offset, std::move(decoded.text)});
    if (!decoded.target) continue;
    if (*decoded.target - machine.address < machine.bytes.size()) {
      instructions.back().inner_target = *decoded.target - machine.address;
    } else {
      instructions.back().outer_target = name_of_target(code, *decoded.target);
    }
  }
  return instructions;
}

void Annotator::add_instructions(const SpotCosts& costs, bool reads_dwarf, Listing& listing) {
  const auto is_hot = [&](const auto& spot) { return spot.second.cost.total() >= listing.hot_weight; };
  if (listing.machine.bytes.empty() || std::ranges::none_of(costs, is_hot)) return;
  const uint32_t code = code_.spots[costs.begin()->first].code;
  listing.instructions = instructions_of(code, costs);
  for (const auto& [spot, cost] : costs) {
    AnnotatedInstruction& instruction =
        std::ranges::upper_bound(listing.instructions, code_.spots[spot].offset, {}, &AnnotatedInstruction::offset)[-1];
    instruction.cost += cost.cost;
    instruction.callees.insert(instruction.callees.end(), cost.callees.begin(), cost.callees.end());
    std::ranges::stable_sort(instruction.callees, std::greater(), [](const auto& callee) { return callee.second; });
  }
  if (!reads_dwarf && !is_jit(code_.frame(listing.frame).kind)) return;
  for (AnnotatedInstruction& instruction : listing.instructions) {
    instruction.frames = code_.code[code].resolver->frames_in(listing.machine, instruction.offset);
    const symbols::Frame& innermost = code_.frame(instruction.frames.front());
    if (const SourceText* text = source_of(innermost, code_.code[code])) {
      instruction.source = text->line(innermost.line);
    }
  }
}

Annotation Annotator::annotate(symbols::FrameId method_id, uint32_t event) {
  // A copy, since the table grows.
  const symbols::Frame method = code_.frame(method_id);
  Annotation annotation{.method = method_id, .event = event};
  std::map<uint32_t, SpotCosts> by_code = costs_by_code(method, event);
  uint64_t hottest = 0;
  for (auto& [code, costs] : by_code) {
    for (auto& [spot, cost] : costs) {
      add_to_source(method, code_.spots[spot], cost.cost, annotation);
      if (!code_.code[code].machine.bytes.empty()) hottest = std::max(hottest, cost.cost.total());
    }
  }
  std::vector<Compilation> unsampled = compilations_[{method.name, method.signature}];
  for (const auto& [code, costs] : by_code) {
    Listing listing = outline_of(costs);
    const auto same_kind = std::ranges::find_if(annotation.listings, [&](const Listing& other) {
      return listing.machine.bytes.empty() && other.machine.bytes.empty() &&
             code_.frame(other.frame).kind == code_.frame(listing.frame).kind;
    });
    if (same_kind != annotation.listings.end()) {
      same_kind->cost += listing.cost;
      continue;
    }
    std::erase_if(unsampled, [&](const Compilation& one) { return one.is(listing.machine.jit); });
    listing.hot_weight = hot_weight_of(annotation.cost.total(), hottest);
    add_instructions(costs, true, listing);
    annotation.listings.push_back(std::move(listing));
  }
  annotation.unsampled_compilations = unsampled.size();
  sort_hottest_first(annotation.listings);
  return annotation;
}

Annotation Annotator::hottest_regions(uint32_t event, const profile::Filter& filter) {
  const auto is_selected = [&](symbols::FrameId frame) { return filter.selects_frame(code_.frame(frame)); };
  Annotation annotation{.event = event};
  std::map<std::tuple<uint32_t, uint64_t, uint32_t>, uint64_t> by_place;
  for (const auto& [stack, amount] : code_.amounts[event]) {
    const profile::Spot& spot = code_.spots[code_.stacks[stack].spot];
    if (code_.code[spot.code].machine.bytes.empty() || std::ranges::none_of(spot.frames, is_selected)) continue;
    by_place[{spot.code, spot.offset, code_.stacks[stack].spot}] += amount.weight;
    annotation.cost.self += amount.weight;
  }
  struct Region {
    uint64_t weight = 0;
    uint64_t hottest = 0;
    SpotCosts costs;
  };
  std::vector<Region> regions;
  const profile::Spot* previous = nullptr;
  for (const auto& [place, weight] : by_place) {
    const auto [code, offset, spot] = place;
    if (previous == nullptr || previous->code != code || offset - previous->offset > kRegionGap) regions.emplace_back();
    previous = &code_.spots[spot];
    regions.back().weight += weight;
    regions.back().hottest = std::max(regions.back().hottest, weight);
    regions.back().costs[spot].cost.self = weight;
  }
  std::ranges::stable_sort(regions, std::greater(), &Region::weight);
  regions.resize(std::min(regions.size(), kHottestRegions));
  for (const Region& region : regions) {
    Listing& listing = annotation.listings.emplace_back(outline_of(region.costs));
    listing.hot_weight = hot_weight_of(region.weight, region.hottest);
    add_instructions(region.costs, false, listing);
  }
  return annotation;
}

}  // namespace jitprof::report
