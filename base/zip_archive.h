#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace jitprof {

/// A jar, or a JDK's src.zip.
class ZipArchive {
 public:
  /// Many times the largest generated sources.
  static constexpr size_t kMaxEntrySize = 64 << 20;

  /// Nullopt if the path is no regular file, or no zip file.
  static std::optional<ZipArchive> open(const std::string& path);

  struct Entry {
    std::string name;
    std::string content;
  };
  /// The entry of that name, at the top or else in a module's folder. Nullopt if it is missing or damaged.
  std::optional<Entry> read(const std::string& name);

 private:
  struct Place {
    std::string name;
    uint64_t offset;
  };

  explicit ZipArchive(void* zip);

  std::unique_ptr<void, int (*)(void*)> zip_;
  std::map<std::string, Place> places_;
};

}  // namespace jitprof
