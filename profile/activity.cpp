#include "profile/activity.h"

#include <span>

#include "base/text.h"

namespace jitprof::profile {
namespace {

struct Rule {
  Activity activity;
  std::string_view prefixes;  ///< with bars between them
};

// As seen with each collector on JDK 8, 11, 17, 21 and 25.
constexpr auto kThreadRules = std::to_array<Rule>({
    {Activity::kCollector,
     "GC Thread#|ParGC Thread#|G1 |CMS |Shenandoah |RuntimeWorker#|StrDedup|StringDedup|ZDirector|ZDriver|ZStat|"
     "ZUncommitter|ZUnmapper|ZWorker|XDirector|XDriver|XStat|XUncommitter|XUnmapper|XWorker"},
    {Activity::kCompiler, "C1 CompilerThre|C2 CompilerThre|JVMCI|Sweeper thread"},
    {Activity::kOtherVm, "VM Thread|VM Periodic Tas|Service Thread|Monitor Deflati|Signal Dispatch|Attach Listener"},
});

constexpr auto kFunctionRules = std::to_array<Rule>({
    {Activity::kCollector,
     "GCTaskThread::run|GangWorker::loop|YieldingFlexibleGangWorker::loop|ConcurrentMarkThread::run|"
     "ConcurrentG1RefineThread::run|ConcurrentMarkSweepThread::run|G1StringDedupThread::run|VM_GenCollect|VM_Serial|"
     "VM_Parallel|VM_G1|VM_CGC_|VM_CMS_|VM_Shenandoah|VM_Z|VM_X|VM_CollectFor"},
    {Activity::kCompiler, "CompileBroker::compiler_thread_loop"},
    {Activity::kOtherVm, "VMThread::run|WatcherThread::run|ServiceThread::service_thread_entry"},
});

class Classifier {
 public:
  explicit Classifier(std::span<const Rule> rules) {
    for (const Rule& rule : rules) {
      for (const std::string_view prefix : split(rule.prefixes, "|")) prefixes_.emplace_back(prefix, rule.activity);
    }
  }

  Activity operator()(std::string_view name) const {
    for (const auto& [prefix, activity] : prefixes_) {
      if (name.starts_with(prefix)) return activity;
    }
    return Activity::kApplication;
  }

 private:
  std::vector<std::pair<std::string_view, Activity>> prefixes_;
};

/// By stack: what its innermost telling frame says; kApplication if there is none.
std::vector<Activity> activities_of_stacks(const Profile& profile) {
  const Classifier classify(kFunctionRules);
  std::vector<Activity> by_frame(profile.frames.size(), Activity::kApplication);
  for (symbols::FrameId id = 0; id < by_frame.size(); ++id) {
    if (base_name(profile.frames[id].library) == "libjvm.so") by_frame[id] = classify(profile.frames[id].name);
  }
  std::vector<Activity> by_stack;
  by_stack.reserve(profile.stacks.size());
  for (const Stack& stack : profile.stacks) {
    const bool inherits = by_frame[stack.frame] == Activity::kApplication && stack.caller != kNoStack;
    by_stack.push_back(inherits ? by_stack[stack.caller] : by_frame[stack.frame]);
  }
  return by_stack;
}

}  // namespace

std::string_view name_of(Activity activity) {
  constexpr std::array<std::string_view, kActivityCount> kNames = {"application", "GC", "compiler", "other VM work",
                                                                   "kernel"};
  return kNames[static_cast<size_t>(activity)];
}

Activity activity_of_thread(std::string_view name) {
  static const Classifier classify(kThreadRules);
  return classify(name);
}

std::array<uint64_t, kActivityCount> split_by_activity(const Profile& profile, uint32_t event) {
  const std::vector<Activity> by_stack = activities_of_stacks(profile);
  std::vector<Activity> by_thread;
  by_thread.reserve(profile.threads.size());
  for (const Thread& thread : profile.threads) by_thread.push_back(activity_of_thread(thread.name));

  std::array<uint64_t, kActivityCount> weights{};
  for (const Tally& tally : profile.tallies) {
    if (tally.event != event) continue;
    Activity activity = by_stack[tally.stack];
    if (activity == Activity::kApplication) activity = by_thread[tally.thread];
    if (profile.leaf_of(tally.stack).kind == symbols::FrameKind::kKernel) activity = Activity::kKernel;
    weights[static_cast<size_t>(activity)] += tally.amount.weight;
  }
  return weights;
}

}  // namespace jitprof::profile
