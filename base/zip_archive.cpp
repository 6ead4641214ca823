#include "base/zip_archive.h"

#include <sys/stat.h>
#include <unzip.h>

#include <array>

namespace jitprof {

std::optional<ZipArchive> ZipArchive::open(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  unzFile zip = unzOpen64(path.c_str());
  return zip == nullptr ? std::nullopt : std::optional(ZipArchive(zip));
}

ZipArchive::ZipArchive(void* zip) : zip_(zip, unzClose) {
  std::array<char, 4096> buffer{};
  for (int status = unzGoToFirstFile(zip); status == UNZ_OK; status = unzGoToNextFile(zip)) {
    if (unzGetCurrentFileInfo64(zip, nullptr, buffer.data(), buffer.size() - 1, nullptr, 0, nullptr, 0) != UNZ_OK)
      break;
    const Place place{buffer.data(), unzGetOffset64(zip)};
    places_.insert_or_assign(place.name, place);
    // A module's name has a dot, which a package's folder cannot have.
    const size_t slash = place.name.find('/');
    if (slash != std::string::npos && place.name.find('.') < slash)
      places_.emplace(place.name.substr(slash + 1), place);
  }
}

std::optional<ZipArchive::Entry> ZipArchive::read(const std::string& name) {
  const auto place = places_.find(name);
  if (place == places_.end() || unzSetOffset64(zip_.get(), place->second.offset) != UNZ_OK ||
      unzOpenCurrentFile(zip_.get()) != UNZ_OK) {
    return std::nullopt;
  }
  Entry entry{place->second.name};
  std::array<char, 1 << 16> buffer{};
  int size = 0;
  while (entry.content.size() <= kMaxEntrySize &&
         (size = unzReadCurrentFile(zip_.get(), buffer.data(), buffer.size())) > 0) {
    entry.content.append(buffer.data(), size);
  }
  const bool is_whole = unzCloseCurrentFile(zip_.get()) == UNZ_OK && size == 0;
  return is_whole ? std::optional(std::move(entry)) : std::nullopt;
}

}  // namespace jitprof
