#pragma once

#include <cstdio>

#include "base/text.h"

namespace jitprof::cli {

/// With fprintf, because fmt::print throws when standard error is closed, which must not change a command's status.
inline void say(const std::string& sentence) { std::fprintf(stderr, "jitprof: %s\n", printable(sentence).c_str()); }

}  // namespace jitprof::cli
