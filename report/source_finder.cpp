#include "report/source_finder.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/zip_archive.h"

namespace jitprof::report {
namespace {

namespace fs = std::filesystem;

constexpr std::array kJavaFolders = {"", "src", "src/main/java", "src/test/java", "src/main/kotlin", "src/main/scala"};
constexpr size_t kTabWidth = 4;

/// Ends lines as compilers do, at LF, CRLF or CR.
std::vector<std::string> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string& line = lines.emplace_back();
    for (const char letter : text.substr(0, end)) {
      letter == '\t' ? line.append(kTabWidth - line.size() % kTabWidth, ' ') : line.append(1, letter);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

}  // namespace

class SourceFinder::Root {
 public:
  explicit Root(const std::string& path) : path_(path), archive_(ZipArchive::open(path)) {
    std::error_code error;
    if (fs::is_directory(path, error)) folder_ = fs::canonical(path, error);
  }

  bool is_usable() const { return archive_ || !folder_.empty(); }

  std::optional<SourceText> read(const fs::path& name) {
    if (archive_) {
      const std::optional<ZipArchive::Entry> entry = archive_->read(name);
      if (!entry) return std::nullopt;
      return SourceText{fmt::format("{}!/{}", path_, entry->name), lines_of(entry->content)};
    }
    // With "..", links and absolute names resolved, the file must still lie in the folder.
    std::error_code error;
    const fs::path file = fs::canonical(folder_ / name, error);
    if (error || folder_.empty() || std::ranges::mismatch(folder_, file).in1 != folder_.end() ||
        !fs::is_regular_file(file, error) || fs::file_size(file, error) > ZipArchive::kMaxEntrySize) {
      return std::nullopt;
    }
    const std::optional<std::string> content = read_file(file);
    if (!content) return std::nullopt;
    return SourceText{(path_ / file.lexically_relative(folder_)).lexically_normal(), lines_of(*content)};
  }

 private:
  std::string path_;
  std::optional<ZipArchive> archive_;
  fs::path folder_;
};

SourceFinder::SourceFinder(const std::vector<std::string>& roots) {
  for (const std::string& path : roots) {
    if (!roots_.emplace_back(std::make_unique<Root>(path))->is_usable()) {
      throw Error(fmt::format("{} is neither a folder nor a readable zip file", path),
                  "Give --source-path the folders that hold your packages, or source jars.");
    }
  }
  roots_.push_back(std::make_unique<Root>("."));
}

SourceFinder::~SourceFinder() = default;

SourceFinder::Root* SourceFinder::sources_of_jdk(std::string_view libjvm) {
  const auto [entry, is_new] = jdks_.try_emplace(std::string(libjvm));
  // The library lies in lib/server, or on JDK 8 in jre/lib/amd64/server.
  for (const char* place : {"../../src.zip", "../../../../../src.zip"}) {
    if (!is_new || libjvm.empty() || entry->second != nullptr) break;
    const std::string path = (fs::path(libjvm) / place).lexically_normal();
    if (std::error_code error; fs::is_regular_file(path, error)) entry->second = std::make_unique<Root>(path);
  }
  return entry->second.get();
}

std::optional<SourceText> SourceFinder::search(std::string_view file, bool is_java, std::string_view libjvm) {
  for (const std::unique_ptr<Root>& root : roots_) {
    if (is_java) {
      for (const char* folder : kJavaFolders) {
        if (auto text = root->read(fs::path(folder) / file)) return text;
      }
      continue;
    }
    // A named root may hold a copy of any tail of the path. In the current folder, that could be a namesake.
    for (std::string_view tail = file;; tail.remove_prefix(tail.find('/') + 1)) {
      if (auto text = root->read(tail)) return text;
      if (root == roots_.back() || tail.find('/') == std::string_view::npos) break;
    }
  }
  Root* jdk = is_java ? sources_of_jdk(libjvm) : nullptr;
  return jdk == nullptr ? std::nullopt : jdk->read(file);
}

const SourceText* SourceFinder::find(std::string_view file, bool is_java, std::string_view libjvm) {
  const auto [entry, is_new] = found_.try_emplace({std::string(file), std::string(libjvm)});
  if (is_new && !file.empty()) {
    if (std::optional<SourceText> text = search(file, is_java, libjvm)) {
      entry->second = &by_origin_.try_emplace(std::string(text->origin), std::move(*text)).first->second;
    }
  }
  return entry->second;
}

}  // namespace jitprof::report
