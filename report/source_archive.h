#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

namespace jitprof::report {

/// Many times the largest generated sources.
inline constexpr size_t kMaxSourceSize = 64 << 20;

/// A source jar or a JDK's src.zip.
class SourceArchive {
 public:
  /// Nullopt if the path is no regular file, or no zip file.
  static std::optional<SourceArchive> open(const std::string& path);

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

  explicit SourceArchive(void* zip);

  std::unique_ptr<void, int (*)(void*)> zip_;
  std::map<std::string, Place> places_;
};

}  // namespace jitprof::report
