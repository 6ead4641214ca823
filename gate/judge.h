#pragma once

#include "gate/observations.h"
#include "gate/verdict.h"

namespace jitprof::gate {

/// Uses no random numbers, so the same evidence gives the same verdict.
Judgement judge(const Evidence& evidence, const MinimumEffects& minimum);

}  // namespace jitprof::gate
