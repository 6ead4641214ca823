#include "report/collapsed.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

#include "base/text.h"
#include "profile/call_index.h"
#include "report/sort_keys.h"

namespace jitprof::report {
namespace {

constexpr uint32_t kUnset = UINT32_MAX;

/// Stacks by name alone, so that those that differ only in tier or signature share a line.
class NameTree {
 public:
  explicit NameTree(const profile::Profile& profile)
      : profile_(profile), name_of_frame_(profile.frames.size(), kUnset), node_of_stack_(profile.stacks.size()) {
    nodes_.reserve(profile.stacks.size() + profile.threads.size() + 1);
    child(profile::kNoStack, 0);
  }

  /// The node under which the stacks of a thread with this name go.
  uint32_t thread_node(const std::string& name) { return child(0, name_number(name)); }

  /// Fastest if the calls with one `root` come together.
  void add(uint32_t root, profile::StackId stack, uint64_t count) {
    for (; stack != profile::kNoStack && node_of_stack_[stack].root != root; stack = profile_.stacks[stack].caller) {
      path_.push_back(stack);
    }
    uint32_t node = stack == profile::kNoStack ? root : node_of_stack_[stack].node;
    for (; !path_.empty(); path_.pop_back()) {
      const symbols::FrameId frame = profile_.stacks[path_.back()].frame;
      if (name_of_frame_[frame] == kUnset) name_of_frame_[frame] = name_number(profile_.frames[frame].name);
      node = child(node, name_of_frame_[frame]);
      node_of_stack_[path_.back()] = {root, node};
    }
    counts_.resize(nodes_.size());
    counts_[node] += count;
  }

  /// In the order of the names, so that equal profiles give equal files.
  void write(StreamWriter& out) const {
    std::vector<uint32_t> first_callee(nodes_.size());
    std::vector<uint32_t> next_sibling(nodes_.size());
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
      next_sibling[node] = std::exchange(first_callee[nodes_[node].caller], node);
    }
    std::string line;
    std::vector<std::pair<uint32_t, size_t>> waiting = {{0, 0}};  // each with the length of its callers' text
    while (!waiting.empty()) {
      const auto [number, length] = waiting.back();
      waiting.pop_back();
      line.resize(length);
      if (number != 0) line.append(length == 0 ? "" : ";").append(names_[nodes_[number].name]);
      if (number < counts_.size() && counts_[number] > 0)
        out.bytes().append(line).append(" ").append(std::to_string(counts_[number])).append("\n");
      out.write_if_full();
      const size_t first = waiting.size();
      for (uint32_t callee = first_callee[number]; callee != 0; callee = next_sibling[callee]) {
        waiting.emplace_back(callee, line.size());
      }
      std::ranges::sort(waiting.begin() + first, waiting.end(), std::greater(),
                        [&](const auto& callee) -> const std::string& { return names_[nodes_[callee.first].name]; });
    }
    out.finish();
  }

 private:
  struct Node {
    uint32_t caller;
    uint32_t name;
  };
  struct Placed {
    uint32_t root = kUnset;
    uint32_t node = 0;
  };

  uint32_t name_number(std::string_view name) {
    // The format has no way to escape its separator.
    std::string text = printable(name);
    std::ranges::replace(text, ';', ':');
    const auto [entry, is_new] = name_numbers_.try_emplace(text, names_.size());
    if (is_new) names_.push_back(std::move(text));
    return entry->second;
  }

  uint32_t child(uint32_t caller, uint32_t name) { return children_.intern(nodes_, caller, name); }

  const profile::Profile& profile_;
  std::vector<std::string> names_;
  boost::unordered_flat_map<std::string, uint32_t> name_numbers_;
  std::vector<uint32_t> name_of_frame_;
  std::vector<Node> nodes_;  ///< the first is the root, with no name
  profile::CallIndex children_;
  std::vector<uint64_t> counts_;  ///< by node
  std::vector<Placed> node_of_stack_;
  std::vector<profile::StackId> path_;
};

}  // namespace

void write_collapsed(const profile::Profile& profile, uint32_t event, const CollapsedOptions& options,
                     StreamWriter& out) {
  NameTree tree(profile);
  std::vector<uint32_t> roots;
  roots.reserve(profile.threads.size());
  for (const profile::Thread& thread : profile.threads) {
    roots.push_back(options.starts_with_thread ? tree.thread_node(label_of(thread)) : 0);
  }
  std::vector<const profile::Tally*> tallies;
  for (const profile::Tally& tally : profile.tallies) {
    if (tally.event == event) tallies.push_back(&tally);
  }
  std::ranges::stable_sort(tallies, {}, [&](const profile::Tally* tally) { return roots[tally->thread]; });
  for (const profile::Tally* tally : tallies) {
    tree.add(roots[tally->thread], tally->stack, options.counts_weight ? tally->amount.weight : tally->amount.samples);
  }
  tree.write(out);
}

}  // namespace jitprof::report
