#include "recorder/running_targets.h"

#include <fmt/core.h>

#include "recorder/agents/attach.h"

namespace jitprof::recorder {
namespace {

struct Need {
  /// Completes "The agent is loaded into the JVM, ..."; empty if it only refines what can be read from outside.
  std::string_view reason;
  /// Completes "It is read from outside, so ..."; empty if there is no doing without.
  std::string_view otherwise;
};

Need need_of(const AttachTarget& target, const RecordOptions& options, const Plan& plan) {
  if (plan.orders.needs_jvmti()) return {plan.orders.alloc_interval != 0 ? "to sample allocations" : "to sample locks"};
  if (plan.timers == Timers::kAllTime) return {"because perf_event_open is refused here"};
  if (!target.has_readable_memory()) return {"because its memory may not be read from outside"};
  if (plan.timers == Timers::kSystemTime) {
    return {"to sample its system time, which this user may not do from outside", "its system time has no stacks"};
  }
  if (options.agent == AgentUse::kAlways) return {"as --agent always asks"};
  return {.otherwise = "the inlined methods of newly compiled code stay coarse"};
}

void attach_to(const RunningJvm& jvm, const RecordOptions& options, const Plan& plan, AgentHub& agents) {
  const AttachTarget target(jvm);
  const Need need = need_of(target, options, plan);
  if (need.reason.empty() && target.warns_of_agents()) return;
  if (plan.orders.alloc_interval != 0 && !target.can_sample_allocations()) {
    throw Error(fmt::format("JVM {} cannot sample allocations, which needs JDK 11 or later", jvm.pid),
                "Run it on a later JDK, or leave -e alloc out.");
  }
  try {
    agents.admit(attach_agent(target, agents.invitation(), [&] {
      const bool slows = plan.orders.needs_jvmti() && target.has_virtual_threads();
      if (!target.warns_of_agents() && !slows) return;
      options.tell(fmt::format("Loading the agent into JVM {}, {}.{}{}", jvm.pid, need.reason,
                               target.warns_of_agents() ? " The JVM will print a warning about that." : "",
                               slows ? " It uses JVMTI, which slows virtual threads until the JVM is restarted." : ""));
    }));
  } catch (const Error& error) {
    if (options.scope.is_system_wide()) return options.tell(fmt::format("{}. {}", error.what(), error.remedy()));
    if (need.otherwise.empty()) {
      throw Error(fmt::format("{}; the agent is needed, {}", error.what(), need.reason), error.remedy());
    }
    options.tell(fmt::format("{}. It is read from outside instead, so {}.", error.what(), need.otherwise));
  }
}

}  // namespace

std::vector<uint32_t> running_targets(const Scope& scope) {
  if (scope.is_system_wide()) return running_processes();
  std::vector<uint32_t> pids;
  for (const std::vector<uint32_t>* tasks : {&scope.pids, &scope.tids}) {
    for (const uint32_t task : *tasks) {
      jvm_in(task);
      if (const uint32_t pid = TaskStatus(task).pid(); std::ranges::count(pids, pid) == 0) pids.push_back(pid);
    }
  }
  return pids;
}

void attach_agents(const std::vector<uint32_t>& pids, const RecordOptions& options, const Plan& plan,
                   AgentHub& agents) {
  if (options.scope.is_system_wide()) {
    if (options.agent != AgentUse::kAlways) return;
    for (const RunningJvm& jvm : running_jvms()) attach_to(jvm, options, plan, agents);
    return;
  }
  for (const uint32_t pid : pids) {
    const std::optional<RunningJvm> jvm = jvm_in(pid);
    if (!jvm && plan.orders.needs_jvmti()) {
      throw Error(fmt::format("process {} is no JVM, and only those have alloc and lock events", pid),
                  "Find one with: jitprof ps");
    }
    if (!jvm && plan.timers == Timers::kAllTime) {
      throw Error(
          fmt::format("perf_event_open is refused here, and process {} is no JVM, so no agent can sample it", pid),
          "See how to allow the call with: jitprof doctor");
    }
    if (jvm && options.agent != AgentUse::kNever) attach_to(*jvm, options, plan, agents);
  }
}

}  // namespace jitprof::recorder
