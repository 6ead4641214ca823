#pragma once

#include "profile/profile.h"

namespace jitprof::report {

/// Lines, each after `prefix`: the notes, what was lost, the share of samples named and the causes of the rest.
std::string quality_text(const profile::Profile& profile, std::string_view prefix);

/// For a view whose output has no place for it: prints that text on standard error, if anything is amiss.
void warn_if_amiss(const profile::Profile& profile);

}  // namespace jitprof::report
