#pragma once

#include <string>
#include <string_view>

namespace jitprof::symbols {

struct FunctionName {
  std::string name;
  std::string signature;
};

/// A class, a method and a signature have at most 65,535 bytes each.
inline constexpr size_t kMaxNameSize = 1 << 20;

/// Throws Error, naming the file that holds `name`, if that is longer.
void check_name_size(std::string_view name, std::string_view path);

/// Reads a symbol as C++ mangles it, or as perf's JVMTI agent spells it: "Ljava/lang/String;indexOf(II)I".
/// Any other symbol is its own name.
FunctionName parse_symbol(std::string_view symbol);

/// As parse_symbol(), and also as HotSpot spells a method in its perf map: "int java.lang.String.indexOf(int, int)".
FunctionName parse_jvm_map_symbol(std::string_view symbol);

/// "(I[Ljava/lang/String;)V" gives "(int, String[])", or with packages "(int, java.lang.String[]) void".
/// What is no JVM signature stays as it is.
std::string readable_signature(std::string_view signature, bool in_full = false);

/// Whether a Java method's name is in one of the JDK's packages.
bool is_of_jdk(std::string_view method);

}  // namespace jitprof::symbols
