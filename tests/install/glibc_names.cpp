// The few of glibc's own names that a JDK 8 built for glibc imports. With them it runs on musl.

#include <unistd.h>

#include <climits>
#include <cstring>

extern "C" {
int __getpagesize() { return static_cast<int>(sysconf(_SC_PAGESIZE)); }
int __isnan(double value) { return __builtin_isnan(value); }
int __isnanf(float value) { return __builtin_isnan(value); }
void* __rawmemchr(void* start, int byte) { return std::memchr(start, byte, SSIZE_MAX); }
char* __strdup(const char* text) { return strdup(text); }
char* __strtok_r(char* text, const char* separators, char** rest) { return strtok_r(text, separators, rest); }
}
