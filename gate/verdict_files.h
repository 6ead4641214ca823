#pragma once

#include "gate/verdict.h"

namespace jitprof::gate {

// Each throws Error if it cannot write.

void write_json_verdict(const std::string& path, const Judgement& judgement);
void write_junit_verdict(const std::string& path, const Judgement& judgement);

}  // namespace jitprof::gate
