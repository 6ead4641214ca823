#pragma once

#include "profile/quality.h"

namespace jitprof::report {

/// Lines, each after `prefix`: the notes, what was lost, the share of samples named and the causes of the rest.
std::string quality_text(const profile::Profile& profile, std::string_view prefix);
std::string quality_text(const profile::Profile& profile, const profile::Quality& quality, std::string_view prefix);

/// For a view whose output has no place for it: prints that text on standard error, if anything is amiss.
void warn_if_amiss(const profile::Profile& profile, const profile::Quality& quality);
inline void warn_if_amiss(const profile::Profile& profile) { warn_if_amiss(profile, quality_of(profile)); }

}  // namespace jitprof::report
