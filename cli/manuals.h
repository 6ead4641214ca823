#pragma once

#include "cli/usage.h"

namespace jitprof::cli {

/// Writes jitprof.1, and jitprof-VERB.1 for each verb. Makes the folder if it is missing.
void write_man_pages(const std::vector<Verb>& verbs, const std::string& folder);

std::string bash_completion(const std::vector<Verb>& verbs);
std::string zsh_completion(const std::vector<Verb>& verbs);

}  // namespace jitprof::cli
