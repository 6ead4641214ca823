#pragma once

// The ELF file that stands for one piece of JIT code.

#include "base/encoder.h"
#include "perfdata/records.h"
#include "symbols/jit_dump.h"

namespace jitprof::inject {

/// The code's file offset and its address in the image. They are equal, which all versions of perf read alike.
extern const uint64_t kTextOffset;

struct Image {
  Encoder file;
  perfdata::BuildId build_id;  ///< a hash of the name, the code and the debug information
};

/// `scopes` are the code's, or null. Safe to call from several threads.
Image build_image(const symbols::JitCode& code, const jitdump::ScopeTable* scopes);

/// How much of the image to map from kTextOffset on: perf's unwinder reads .eh_frame through the mapping.
uint64_t mapped_size_of(const jitdump::LoadedCode& load);

}  // namespace jitprof::inject
