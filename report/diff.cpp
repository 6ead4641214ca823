#include "report/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "profile/load.h"
#include "profile/merger.h"
#include "report/quality_text.h"

namespace jitprof::report {
namespace {

constexpr size_t kLargestRows = 30;
/// Beside those, added and removed methods, whose own code may take no time.
constexpr size_t kMarkedRows = 15;

uint32_t sampled_event(const profile::Profile& profile, const std::string& path) {
  std::vector<uint32_t> sampled;
  std::string names;
  for (uint32_t event = 0; event < profile.events.size(); ++event) {
    if (profile.events[event].total.weight == 0) continue;
    sampled.push_back(event);
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", profile.events[event].name);
  }
  if (sampled.empty()) {
    throw Error(fmt::format("{} has no samples to compare", path), "Check --event and --time, or record for longer.");
  }
  if (sampled.size() > 1) throw Error(fmt::format("{} has the events {}", path, names), "Choose one with --event.");
  return sampled.front();
}

/// A signature or a library's path may hold a generated name or a version, which would set equal methods apart.
std::optional<symbols::Frame> bare_frame(const symbols::Frame& frame) {
  return symbols::Frame{.name = frame.name, .kind = frame.kind};
}

using Pair = std::array<profile::Amount, 2>;

double change_of(const Pair& pair) { return static_cast<double>(pair[1].weight) - static_cast<double>(pair[0].weight); }

void choose_rows(std::vector<MethodChange>& rows, std::optional<double> least_change) {
  const auto order = [](const MethodChange& row) {
    return std::tuple(-std::abs(change_of(row.self)), -std::abs(change_of(row.total)), row.name);
  };
  std::ranges::sort(rows, {}, order);
  std::vector<MethodChange> chosen;
  for (const MethodChange& row : rows) {
    const size_t room = kLargestRows + (row.presence == Presence::kBothOrUnknown ? 0 : kMarkedRows);
    const double change = std::max(std::abs(change_of(row.self)), std::abs(change_of(row.total)));
    if (least_change ? change >= *least_change : chosen.size() < room) chosen.push_back(row);
  }
  rows = std::move(chosen);
}

class Numbers {
 public:
  explicit Numbers(const profile::Event& event) : event_(event) {}

  std::string amount(double weight) const {
    return event_.unit != profile::Unit::kCount ? fmt::format("{:.1f}", weight / 1e6) : fmt::format("{:.0f}", weight);
  }
  std::string amount(profile::Amount sum) const { return amount(static_cast<double>(sum.weight)); }
  std::string change(const Pair& pair) const { return (change_of(pair) > 0 ? "+" : "") + amount(change_of(pair)); }
  std::string_view unit() const {
    if (event_.unit == profile::Unit::kCount) return event_.own ? "objects" : "events";
    return event_.unit == profile::Unit::kBytes ? "MB" : "ms";
  }

 private:
  const profile::Event& event_;
};

std::string title_of(const Comparison& comparison, const Pair& selected, const Numbers& numbers) {
  std::string text;
  for (size_t side = 0; side < selected.size(); ++side) {
    const Comparison::Side& about = comparison.sides[side];
    text += fmt::format("# {:<7} {}, {} samples of '{}', {} {}", std::string(kComparedSides[side]) + ":",
                        printable(about.source), about.whole.samples, printable(comparison.profile.events[0].name),
                        numbers.amount(about.whole), numbers.unit());
    if (selected[side].weight != about.whole.weight) {
      text += fmt::format("; {} {} match the filters", numbers.amount(selected[side]), numbers.unit());
    }
    text += '\n';
  }
  text += fmt::format("# Change: after minus before, {} {}", numbers.change(selected), numbers.unit());
  if (selected[0].weight > 0) {
    text += fmt::format(" ({:+.1f}%)", 100 * change_of(selected) / static_cast<double>(selected[0].weight));
  }
  return fmt::format("{}\n# {}\n#\n", text, comparison.caveat);
}

std::string rows_text(const std::vector<MethodChange>& rows, const Pair& selected, const Numbers& numbers) {
  const size_t width =
      std::max({numbers.amount(selected[0]).size(), numbers.amount(selected[1]).size(), size_t{6}}) + 2;
  const auto three = [&](std::string_view before, std::string_view after, std::string_view change) {
    return fmt::format("{1:>{0}}{2:>{0}}{3:>{0}}", width, before, after, change);
  };
  const auto cells = [&](const Pair& pair) {
    return three(numbers.amount(pair[0]), numbers.amount(pair[1]), numbers.change(pair));
  };
  std::string text = fmt::format("#  {1:-^{0}}    {2:-^{0}}\n", 3 * width - 2,
                                 fmt::format(" Self, {} ", numbers.unit()), fmt::format(" Total, {} ", numbers.unit()));
  text += fmt::format("#{0}  {0}  Method\n", three(kComparedSides[0], kComparedSides[1], "Change"));
  for (const MethodChange& row : rows) {
    text += fmt::format(" {}  {}  {}", cells(row.self), cells(row.total), printable(row.name));
    text += row.presence == Presence::kBothOrUnknown ? "\n" : fmt::format("  ({})\n", name_of(row.presence));
  }
  return text;
}

}  // namespace

Diff::Diff(perfdata::Recordings before, perfdata::Recordings after, const profile::Filter& filter) {
  comparison_.caveat = "One pair of runs is no verdict: launches of the same code differ too. For one: jitprof gate";
  profile::Profile& merged = comparison_.profile;
  profile::Merger merger(merged);
  std::array<std::string, 2> sampled;
  for (uint32_t side = 0; side < sampled.size(); ++side) {
    const perfdata::Recordings recordings = side == 0 ? before : after;
    const profile::Profile profile = profile::load(recordings, {.filter = filter, .keeps_threads = false});
    const uint32_t index = sampled_event(profile, name_of(recordings));
    const profile::Event& event = profile.events[index];
    const bool has_stacks =
        event.own || (event_named(recordings, event.name).attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    sampled[side] = fmt::format("'{}'{}", event.name, has_stacks ? "" : " without stacks");
    comparison_.sides[side] = {name_of(recordings), event.total, quality_text(profile, "")};
    merged.events = {event};
    merged.lost_samples += profile.lost_samples;

    const std::vector<profile::StackId> stacks = merger.import_stacks(profile, bare_frame);
    for (const profile::Tally& tally : profile.tallies) {
      if (tally.event == index) merged.tallies.push_back({0, side, stacks[tally.stack], tally.amount});
    }
    for (profile::StackId stack = 0; stack < stacks.size(); ++stack) {
      if (filter.selects_frame(profile.leaf_of(stack))) listed_.insert(merged.leaf_of(stacks[stack]).name.data());
    }
  }
  if (sampled[0] != sampled[1]) {
    throw Error(
        fmt::format("{} has the event {}, but {} has {}", name_of(before), sampled[0], name_of(after), sampled[1]),
        "Record both with the same event and options.");
  }
  merged.events[0].total += comparison_.sides[0].whole;
}

void Diff::print_table(std::optional<double> percent_limit, OutputFile& out) const {
  std::vector<MethodChange> rows = method_changes(comparison_);
  std::erase_if(rows, [&](const MethodChange& row) { return !listed_.contains(row.name.data()); });
  const size_t row_count = rows.size();
  const double one_percent = static_cast<double>(comparison_.sides[0].whole.weight) / 100;
  choose_rows(rows, percent_limit ? std::optional(*percent_limit * one_percent) : std::nullopt);

  Pair selected;
  for (const profile::Tally& tally : comparison_.profile.tallies) selected[tally.thread] += tally.amount;
  const Numbers numbers(comparison_.profile.events[0]);
  std::string text = title_of(comparison_, selected, numbers) + rows_text(rows, selected, numbers);
  if (rows.size() < row_count) {
    text += fmt::format("# {} more rows are left out; --percent-limit 0 shows them.\n", row_count - rows.size());
  }
  text += "#\n";
  for (size_t side = 0; side < selected.size(); ++side) {
    for (const std::string_view line : split(comparison_.sides[side].quality, "\n")) {
      text += fmt::format("# {:<6}  {}\n", kComparedSides[side], line);
    }
  }
  out.write(text);
}

}  // namespace jitprof::report
