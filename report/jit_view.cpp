#include "report/jit_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "profile/activity.h"
#include "report/compilations.h"
#include "report/quality_text.h"

namespace jitprof::report {
namespace {

using symbols::FrameKind;

constexpr size_t kHottestMethods = 20;
constexpr size_t kHottestHosts = 3;
constexpr size_t kLatestTiers = 24;
constexpr uint8_t kC2Tier = 4;

struct MethodRow {
  const symbols::Frame* frame = nullptr;
  uint64_t self = 0;
  std::map<FrameKind, uint64_t> by_tier;
  std::map<std::string, uint64_t> by_host;  ///< the part of `self` in other methods' code
};

/// Hottest first.
std::vector<MethodRow> rows_of(const profile::Profile& profile, const profile::Filter& filter,
                               const FrameLabels& labels, uint32_t event) {
  std::map<MethodName, MethodRow> by_name;
  for (const profile::Tally& tally : profile.tallies) {
    const symbols::Frame& leaf = profile.leaf_of(tally.stack);
    if (tally.event != event || leaf.kind > FrameKind::kCompiled || !leaf.unnamed_cause().empty() ||
        !filter.selects_frame(leaf)) {
      continue;
    }
    MethodRow& row = by_name[{leaf.name, leaf.signature}];
    row.frame = &leaf;
    row.self += tally.amount.weight;
    row.by_tier[leaf.kind] += tally.amount.weight;
    profile::StackId host = tally.stack;
    while (profile.leaf_of(host).is_inlined()) host = profile.stacks[host].caller;
    if (host != tally.stack)
      row.by_host[labels.label_of(profile.leaf_of(host), SortKey::kMethod)] += tally.amount.weight;
  }
  std::vector<MethodRow> rows;
  rows.reserve(by_name.size());
  for (auto& [name, row] : by_name) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), &MethodRow::self);
  return rows;
}

class JitTable {
 public:
  JitTable(profile::OpenProfile& open, const TableOptions& options)
      : options_(options), labels_(open.profile.frames), compilations_(compilations_by_method(open)) {}

  const FrameLabels& labels() const { return labels_; }

  std::string text_of(std::vector<MethodRow> rows, uint64_t whole) {
    whole_ = whole;
    has_other_tier_ =
        std::ranges::any_of(rows, [](const MethodRow& row) { return row.by_tier.contains(FrameKind::kCompiled); });
    std::string text =
        line({"#   Self", "Interp", "C1", "C2", "Other"}, {"Compiled", "Superseded", "Unloaded"}, "Method");
    size_t shown = 0;
    for (; shown < rows.size(); ++shown) {
      const double share = 100.0 * static_cast<double>(rows[shown].self) / static_cast<double>(whole_);
      if (options_.percent_limit ? share < *options_.percent_limit : shown == kHottestMethods) break;
      text += lines_of(rows[shown]);
    }
    if (shown < rows.size()) {
      text += fmt::format("# Methods left out: {}. --percent-limit 0 shows them.\n", rows.size() - shown);
    }
    return text;
  }

 private:
  std::string share(uint64_t weight) const { return weight == 0 ? "-" : percent_text(weight, whole_); }

  std::string line(const std::array<std::string, 5>& shares, const std::array<std::string, 3>& counts,
                   std::string_view method) const {
    return fmt::format("{:>8} {:>8} {:>7} {:>7}{}  {:>8} {:>10} {:>8}  {}\n", shares[0], shares[1], shares[2],
                       shares[3], has_other_tier_ ? fmt::format(" {:>7}", shares[4]) : "", counts[0], counts[1],
                       counts[2], printable(method));
  }

  std::string remark(const std::string& text) const { return line({"#       "}, {}, "  " + text); }

  std::string lines_of(MethodRow& row) {
    const std::vector<Compilation>& compilations = compilations_[{row.frame->name, row.frame->signature}];
    std::array counts = {std::to_string(compilations.size()),
                         std::to_string(std::ranges::count_if(compilations, &Compilation::is_superseded)),
                         std::to_string(std::ranges::count_if(compilations, &Compilation::is_unloaded))};
    // Such code comes from a dump with no side file, or from a JVM whose tables are unknown.
    if (row.by_tier.contains(FrameKind::kCompiled)) counts[1] = "?";
    if (row.by_tier.contains(FrameKind::kCompiled) && compilations.empty()) counts.fill("?");
    return line({share(row.self), share(row.by_tier[FrameKind::kInterpreted]), share(row.by_tier[FrameKind::kC1]),
                 share(row.by_tier[FrameKind::kC2]), share(row.by_tier[FrameKind::kCompiled])},
                counts, labels_.label_of(*row.frame, SortKey::kMethod)) +
           tiers_of(compilations) + hosts_of(row);
  }

  /// Only where the way was not simply upwards: C2's code is superseded after a deoptimization.
  std::string tiers_of(std::span<const Compilation> compilations) const {
    const auto is_lost_c2 = [](const Compilation& one) {
      return one.is_superseded && one.code->details->tier == kC2Tier;
    };
    const auto lost = std::ranges::count_if(compilations, is_lost_c2);
    if (lost == 0) return "";
    std::string tiers = compilations.size() > kLatestTiers ? " ..." : "";
    for (const Compilation& one : compilations.last(std::min(compilations.size(), kLatestTiers))) {
      tiers += fmt::format(" {}{}", one.code->details->tier, one.is_osr() ? "%" : "");
    }
    return remark(
        fmt::format("lost its C2 code {}; tiers:{}", lost == 1 ? "once" : fmt::format("{} times", lost), tiers));
  }

  std::string hosts_of(const MethodRow& row) const {
    std::vector<std::pair<std::string, uint64_t>> hosts(row.by_host.begin(), row.by_host.end());
    std::ranges::stable_sort(hosts, std::greater(), [](const auto& host) { return host.second; });
    const size_t shown = options_.percent_limit || hosts.size() <= kHottestHosts + 1 ? hosts.size() : kHottestHosts;
    std::string text;
    uint64_t rest = 0;
    for (size_t i = 0; i < hosts.size(); ++i) {
      if (i < shown) text += remark(fmt::format("{} inlined in {}", share(hosts[i].second), hosts[i].first));
      if (i >= shown) rest += hosts[i].second;
    }
    return rest == 0 ? text : text + remark(fmt::format("{} inlined in {} others", share(rest), hosts.size() - shown));
  }

  const TableOptions& options_;
  FrameLabels labels_;
  std::map<MethodName, std::vector<Compilation>> compilations_;
  uint64_t whole_ = 0;
  bool has_other_tier_ = false;
};

}  // namespace

void print_jit_view(profile::OpenProfile& open, const profile::Filter& filter, const TableOptions& options,
                    OutputFile& out) {
  const profile::Profile& profile = open.profile;
  JitTable table(open, options);
  const std::vector<profile::Amount> selected = selected_by_event(profile);
  for (uint32_t event = 0; event < selected.size(); ++event) {
    if (selected[event].weight == 0) continue;
    const uint64_t whole = options.is_relative ? selected[event].weight : profile.events[event].total.weight;
    std::string text = title_of(profile.events[event], selected[event]);
    const auto weights = profile::split_by_activity(profile, event);
    for (size_t activity = 0; activity < weights.size(); ++activity) {
      text += fmt::format("#{:>7}  {}\n", percent_text(weights[activity], whole),
                          name_of(static_cast<profile::Activity>(activity)));
    }
    out.write(text + "#\n" + table.text_of(rows_of(profile, filter, table.labels(), event), whole) + "#\n");
  }
  out.write(quality_text(profile, "# "));
}

}  // namespace jitprof::report
