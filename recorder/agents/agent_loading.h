#pragma once

#include "recorder/process/command.h"

namespace jitprof::recorder {

/// Where the agent and the launcher hook are installed. Throws Error.
std::string agent_folder();

/// The variables that make every JVM under a command load the agent. See agent/launcher_hook.cpp.
/// Empty, with a sentence added to `notes`, if that cannot be done safely.
Variables agent_loading_variables(std::vector<std::string>& notes);

}  // namespace jitprof::recorder
