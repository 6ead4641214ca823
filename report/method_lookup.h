#pragma once

#include "profile/code_profile.h"

namespace jitprof::report {

/// A frame of the one sampled method or function that `query` names. That is its name as a report shows it, or a tail
/// such as Class.method, with or without parameters. Throws Error, with the nearest names, for none or several.
symbols::FrameId find_method(const profile::CodeProfile& code, std::string_view query);

}  // namespace jitprof::report
