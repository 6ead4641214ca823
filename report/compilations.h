#pragma once

// What the dumps tell of each method's compilations, sampled or not.

#include <map>

#include "profile/load.h"

namespace jitprof::report {

/// A name and a signature.
using MethodName = std::pair<std::string_view, std::string_view>;

struct Compilation {
  const symbols::JitCode* code = nullptr;  ///< has details
  /// A later ordinary compilation of the method took its place. The JVM reports no other invalidation of code, and
  /// OSR code, of which a method can have several pieces at once, is never known to be superseded.
  bool is_superseded = false;
  /// Its memory was freed, which the JVM does some time after it has stopped using code, or not at all.
  bool is_unloaded = false;

  bool is(const symbols::JitCode* other) const { return other != nullptr && other->identity() == code->identity(); }
  bool is_osr() const { return (code->details->flags & jitdump::kOnStackReplacement) != 0; }
};

/// Those of the processes that have samples, over all recordings, each process's in the order of installation.
std::map<MethodName, std::vector<Compilation>> compilations_by_method(profile::OpenProfile& open);

}  // namespace jitprof::report
