#include "profile/stable_names.h"

#include <re2/re2.h>

#include <array>

namespace jitprof::profile {

// Hidden classes have lost their address already; see jitdump/java_names.h. Each pattern keeps its first group.
std::string stable_name(std::string_view name) {
  static const std::array<RE2, 7> patterns = {
      RE2(R"((\$\$Lambda)\$\d+)"),
      RE2(R"((\$Proxy|\bjdk\.proxy|\bcom\.sun\.proxy\.jdk\.proxy)\d+)"),
      // One new lambda renumbers all that follow it in its class.
      RE2(R"((\.lambda\$\w+)\$\d+)"),
      RE2(R"((\.Generated\w*Accessor)\d+)"),
      RE2(R"((\.access\$)\d+)"),
      RE2(R"((\$\$\w*(?:CGLIB|Guice)\w*\$\$)[0-9a-f]+)"),
      RE2(R"((\$(?:ByteBuddy|MockitoMock|HibernateProxy|auxiliary))\$\w+)"),
  };
  std::string stable(name);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!has("$") && !has("Accessor")) return stable;
  for (const RE2& pattern : patterns) RE2::GlobalReplace(&stable, pattern, "\\1");
  return stable;
}

}  // namespace jitprof::profile
