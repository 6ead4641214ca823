#pragma once

#include "report/annotation.h"

namespace jitprof::report {

/// The annotation with its cold ranges folded. Lines that are neither source nor instructions start with '#'.
std::string annotation_text(const Annotation& annotation, const profile::Profile& profile);

/// A line that warns of skid; empty for an event whose samples name the very instruction.
std::string skid_notice(const perfdata::Event& event);

}  // namespace jitprof::report
