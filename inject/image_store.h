#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "inject/output_folder.h"
#include "perfdata/metadata.h"
#include "symbols/jit_dump.h"

namespace jitprof::inject {

/// Decides where images and dumps lie in the output's folder, and puts them there.
class ImageStore {
 public:
  explicit ImageStore(const OutputFolder& folder) : folder_(folder) {}

  /// Takes the dump and its side file into the folder, once.
  void add_dump(const symbols::JitDump& dump) { place_of(dump); }
  /// The absolute path that the code's image will have. Also adds its dump.
  std::string add_image(const symbols::JitCode& code);

  /// Writes the images, on several threads.
  std::vector<perfdata::FileBuildId> write_images() const;

 private:
  struct Place {
    std::string folder;  ///< empty, or ends in a slash
    uint32_t pid = 0;
  };
  struct PlannedImage {
    const symbols::JitCode* code;
    const jitdump::ScopeTable* scopes;
    std::string name;
  };

  Place& place_of(const symbols::JitDump& dump);
  std::string free_folder_for(const symbols::JitDump& dump, uint32_t pid);

  const OutputFolder& folder_;
  std::map<const symbols::JitDump*, Place> places_;
  std::set<std::pair<std::string, uint32_t>> taken_;
  std::vector<PlannedImage> images_;
  std::unordered_map<const symbols::JitCode*, size_t> image_of_;
};

}  // namespace jitprof::inject
