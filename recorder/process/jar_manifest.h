#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitprof::recorder {

/// What a manifest says to run: its Main-Class, and Spring Boot's Start-Class.
std::vector<std::string> main_classes_in_manifest(std::string_view manifest);

/// The same for the jar that a process names on its command line. Empty if it cannot be read.
std::vector<std::string> main_classes_of_jar(uint32_t pid, const std::string& jar);

}  // namespace jitprof::recorder
