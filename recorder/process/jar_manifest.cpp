#include "recorder/process/jar_manifest.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/zip_archive.h"
#include "recorder/process/mapped_file.h"

namespace jitprof::recorder {

std::vector<std::string> main_classes_in_manifest(std::string_view manifest) {
  std::vector<std::string> classes;
  bool is_in_class = false;
  for (const std::string_view line : split(manifest, "\r\n")) {
    // A line has at most 72 bytes, and goes on after a space.
    if (line.starts_with(' ')) {
      if (is_in_class) classes.back() += line.substr(1);
      continue;
    }
    is_in_class = line.starts_with("Main-Class: ") || line.starts_with("Start-Class: ");
    if (is_in_class) classes.emplace_back(line.substr(line.find(' ') + 1));
  }
  return classes;
}

std::vector<std::string> main_classes_of_jar(uint32_t pid, const std::string& jar) {
  const Descriptor place =
      jar.starts_with('/') ? find_in_root_of(pid, jar) : find_under(fmt::format("/proc/{}/cwd", pid), jar);
  std::optional<ZipArchive> archive = is_plain_file(place) ? ZipArchive::open(path_of(place)) : std::nullopt;
  const std::optional<ZipArchive::Entry> manifest = archive ? archive->read("META-INF/MANIFEST.MF") : std::nullopt;
  return manifest ? main_classes_in_manifest(manifest->content) : std::vector<std::string>();
}

}  // namespace jitprof::recorder
