// The compiled part of fmt, for linking statically. Debian has it only as a shared library, which brings in the shared
// libstdc++. The build keeps this file's inline functions, and the linker drops those that nothing calls.

#define FMT_HEADER_ONLY
#include <fmt/format.h>
