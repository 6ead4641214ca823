#pragma once

#include <map>

#include "profile/profile.h"

namespace jitprof::profile {

/// How well the profile's samples are attributed. All numbers count samples.
struct Quality {
  using ByCause = std::map<std::string_view, uint64_t>;

  uint64_t samples = 0;
  uint64_t named = 0;  ///< the leaf has a name
  uint64_t in_jit_code = 0;
  uint64_t named_in_jit_code = 0;
  uint64_t in_coarse_code = 0;  ///< the leaf has the mark symbols::kCoarse
  uint64_t repaired = 0;        ///< the leaf has the mark symbols::kRepaired
  ByCause unnamed;
  ByCause with_unnamed_caller;  ///< by the cause of the innermost such caller
  ByCause incomplete;
};

Quality quality_of(const Profile& profile);

}  // namespace jitprof::profile
