#pragma once

#include "gate/verdict.h"

namespace jitprof::gate {

std::string_view name_of(Verdict verdict);
std::string_view result_of(const Finding& finding);

/// One sentence with the effect and its interval.
std::string describe(const Finding& finding);

std::string terminal_text(const Judgement& judgement);
/// For a pull request. Names are in code spans, so they cannot mention people or load images.
std::string markdown_text(const Judgement& judgement);

}  // namespace jitprof::gate
