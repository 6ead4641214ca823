#pragma once

#include "profile/load.h"
#include "report/table.h"

namespace jitprof::report {

/// Prints, for each event, the split between application, GC, compiler and kernel, and then each hot Java method's
/// share by tier, its compilations and where it was inlined. Of the options, it heeds is_relative and percent_limit.
void print_jit_view(profile::OpenProfile& open, const profile::Filter& filter, const TableOptions& options,
                    OutputFile& out);

}  // namespace jitprof::report
