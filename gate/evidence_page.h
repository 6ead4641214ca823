#pragma once

#include "gate/observations.h"

namespace jitprof::gate {

/// Writes a differential flame page of each side's mean CPU time per unit of work. Throws Error.
void write_evidence_page(const std::string& path, const Evidence& evidence);

}  // namespace jitprof::gate
