#pragma once

// musl comes with no C++ compiler. Code that needs no C++ runtime can use the headers of a libstdc++ that was
// configured for glibc, after these corrections. The build includes this file first.

#define __GLIBC_PREREQ(major, minor) 0
#define __locale_t locale_t

#include <bits/c++config.h>

#undef _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT
