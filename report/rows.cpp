#include "report/rows.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <map>

#include "report/groups.h"
#include "symbols/names.h"

namespace jitprof::report {
namespace {

using Cells = std::vector<std::string>;

constexpr uint32_t kNoGroup = UINT32_MAX;

/// Gives distinct values the numbers 0, 1, ...
template <typename Value>
class Numbering {
 public:
  uint32_t number_of(Value value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(std::move(value));
    return entry->second;
  }
  const Value& operator[](uint32_t number) const { return values_[number]; }

 private:
  boost::unordered_flat_map<Value, uint32_t> numbers_;
  std::vector<Value> values_;
};

/// The frames that share a row.
struct FrameGroups {
  FrameGroups(const profile::Profile& profile, const std::vector<SortKey>& sort_keys, const profile::Filter& filter)
      : keys(sort_keys), groups(profile, keys, filter), by_stack(groups.of_stacks()) {
    for (uint32_t group = 0; group < groups.frame_group_count(); ++group) {
      const symbols::Frame& frame = profile.frames[groups.frames(group).frame];
      is_jit_method.push_back(is_jit(frame.kind) && frame.kind != symbols::FrameKind::kStub);
      takes_charge.push_back(is_jit_method.back() && !symbols::is_of_jdk(frame.name));
    }
  }

  /// Those about threads are empty.
  Cells cells_of(uint32_t group) const {
    Cells cells;
    for (const SortKey key : keys) cells.push_back(is_about_thread(key) ? "" : groups.label_of(group, key));
    return cells;
  }

  const std::vector<SortKey>& keys;
  Groups groups;
  std::vector<uint32_t> by_stack;
  std::vector<bool> is_jit_method;  ///< by group, going by its first frame
  std::vector<bool> takes_charge;   ///< likewise; see Row::charged
};

uint32_t charged_group(const profile::Profile& profile, const FrameGroups& frames, profile::StackId stack) {
  while (stack != profile::kNoStack && !frames.takes_charge[frames.by_stack[stack]])
    stack = profile.stacks[stack].caller;
  return stack != profile::kNoStack ? frames.by_stack[stack] : kNoGroup;
}

/// By event, and by the cells that are about threads.
using TallyGroups = std::map<std::pair<uint32_t, Cells>, std::vector<const profile::Tally*>>;

TallyGroups group_tallies(const profile::Profile& profile, const std::vector<SortKey>& keys) {
  TallyGroups groups;
  boost::unordered_flat_map<uint64_t, std::vector<const profile::Tally*>*> by_event_and_thread;
  for (const profile::Tally& tally : profile.tallies) {
    auto*& group = by_event_and_thread[uint64_t{tally.event} << 32 | tally.thread];
    if (group == nullptr) {
      Cells cells;
      for (const SortKey key : keys) {
        cells.push_back(is_about_thread(key) ? label_of(profile, profile.threads[tally.thread], key) : "");
      }
      group = &groups[{tally.event, cells}];
    }
    group->push_back(&tally);
  }
  return groups;
}

/// Sums samples by pairs of a caller's and a callee's group.
class Calls {
 public:
  Calls(const profile::Profile& profile, const FrameGroups& frames)
      : frames_(frames), totals_(profile, number_calls(profile)) {}

  void add_neighbours(std::span<const profile::Tally* const> tallies, std::vector<Row>& rows,
                      const boost::unordered_flat_map<uint32_t, size_t>& row_of_group) {
    std::vector<profile::Total> calls = totals_.sum(tallies);
    std::ranges::sort(calls, {}, [](const profile::Total& call) { return std::pair(~call.total.weight, call.group); });
    for (const profile::Total& call : calls) {
      const auto [caller, callee] = pairs_[call.group];
      if (caller == kNoGroup) continue;
      if (const auto row = row_of_group.find(callee); row != row_of_group.end()) {
        rows[row->second].callers.push_back({label_of_group(caller), call.total});
      }
      if (const auto row = row_of_group.find(caller); row != row_of_group.end()) {
        rows[row->second].callees.push_back({label_of_group(callee), call.total});
      }
    }
  }

 private:
  std::vector<uint32_t> number_calls(const profile::Profile& profile) {
    std::vector<uint32_t> calls;
    calls.reserve(profile.stacks.size());
    for (const profile::Stack& stack : profile.stacks) {
      const uint32_t caller = stack.caller == profile::kNoStack ? kNoGroup : frames_.by_stack[stack.caller];
      calls.push_back(pairs_.number_of({caller, frames_.by_stack[calls.size()]}));
    }
    return calls;
  }

  std::string label_of_group(uint32_t group) const {
    std::string label;
    for (const std::string& cell : frames_.cells_of(group)) {
      label += label.empty() || cell.empty() ? cell : "  " + cell;
    }
    return label;
  }

  const FrameGroups& frames_;
  Numbering<std::pair<uint32_t, uint32_t>> pairs_;
  profile::Totals totals_;
};

}  // namespace

std::vector<std::vector<Row>> rows_by_event(const profile::Profile& profile, const std::vector<SortKey>& keys,
                                            const profile::Filter& filter, bool with_neighbours) {
  const FrameGroups frames(profile, keys, filter);
  profile::Totals totals(profile, frames.by_stack);
  std::optional<Calls> calls;
  if (with_neighbours && !std::ranges::all_of(keys, is_about_thread)) calls.emplace(profile, frames);

  std::vector<std::vector<Row>> tables(profile.events.size());
  for (const auto& [group, tallies] : group_tallies(profile, keys)) {
    const auto& [event, thread_cells] = group;
    std::vector<Row>& rows = tables[event];
    boost::unordered_flat_map<uint32_t, size_t> row_of_group;
    for (const profile::Total& sum : totals.sum(tallies)) {
      if (!frames.groups.frames(sum.group).is_selected) continue;
      row_of_group[sum.group] = rows.size();
      Row& row =
          rows.emplace_back(Row{frames.cells_of(sum.group), sum.self, sum.total, frames.is_jit_method[sum.group]});
      for (size_t column = 0; column < keys.size(); ++column) row.cells[column] += thread_cells[column];
    }
    for (const profile::Tally* tally : tallies) {
      const auto row = row_of_group.find(charged_group(profile, frames, tally->stack));
      if (row != row_of_group.end()) rows[row->second].charged += tally->amount.weight;
    }
    if (calls) calls->add_neighbours(tallies, rows, row_of_group);
  }
  return tables;
}

}  // namespace jitprof::report
