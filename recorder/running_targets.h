#pragma once

#include "recorder/agents/agent_hub.h"
#include "recorder/plan.h"

namespace jitprof::recorder {

/// The processes of a scope that are running already. Throws Error if one may not be looked into.
std::vector<uint32_t> running_targets(const Scope& scope);

/// Loads the agent into those JVMs among them that should have it, and tells the user what that means for the JVM.
/// Throws Error only where the recording cannot do without it.
void attach_agents(const std::vector<uint32_t>& pids, const RecordOptions& options, const Plan& plan, AgentHub& agents);

}  // namespace jitprof::recorder
