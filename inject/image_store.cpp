#include "inject/image_store.h"

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <thread>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "inject/image.h"
#include "symbols/scope_repair.h"

namespace jitprof::inject {
namespace {

/// Files in one folder are created one at a time, so more threads would only wait.
constexpr size_t kMaxThreads = 4;
constexpr size_t kImagesPerThread = 64;
/// For loads whose own index another load has. No runtime counts this high.
constexpr uint64_t kFirstSpareIndex = uint64_t{1} << 62;

std::string_view parent_name_of(std::string_view path) { return base_name(path.substr(0, path.rfind('/'))); }

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) || std::strchr("._-", letter); };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, is_plain);
}

Image repaired_image(const symbols::JitCode& code, const jitdump::ScopeTable* scopes) {
  if (scopes == nullptr || !symbols::ScopeRepair::applies_to(code)) return build_image(code, scopes);
  const jitdump::ScopeTable repaired = symbols::ScopeRepair(code, *scopes).table();
  return build_image(code, &repaired);
}

}  // namespace

// Processes can share a pid, in containers or one after another. Readers look for a dump in a subfolder that is
// called like the one it came from before they look at the top.
std::string ImageStore::free_folder_for(const symbols::JitDump& dump, uint32_t pid) {
  const std::string parent(parent_name_of(dump.path()));
  if (!jitdump::is_frames_folder(parent) && taken_.emplace("", pid).second) return "";
  if (is_plain_name(parent) && taken_.emplace(parent, pid).second) {
    folder_.make_folder(parent);
    return parent + "/";
  }
  throw Error(fmt::format("the recording has several dumps called {}, and their folders do not tell them apart",
                          base_name(dump.path())),
              "Record again with a folder of its own for each process, as the agent makes by default.");
}

ImageStore::Place& ImageStore::place_of(const symbols::JitDump& dump) {
  const auto [entry, is_new] = places_.try_emplace(&dump);
  Place& place = entry->second;
  if (!is_new) return place;
  place.pid = jitdump::pid_of_dump_path(dump.path()).value_or(dump.dump().header.pid);
  place.folder = free_folder_for(dump, place.pid);
  const std::string name = place.folder + jitdump::dump_name(place.pid);
  folder_.adopt(dump.path(), name);
  if (dump.side() != nullptr) folder_.adopt(jitdump::side_path_of(dump.path()), jitdump::side_path_of(name));
  return place;
}

std::string ImageStore::add_image(const symbols::JitCode& code) {
  const auto [entry, is_new] = image_of_.try_emplace(&code, images_.size());
  if (is_new) {
    const Place& place = place_of(*code.dump);
    const bool owns_index = code.dump->code_with_index(code.load->index) == &code;
    const uint64_t index = owns_index ? code.load->index : kFirstSpareIndex + (&code - code.dump->code().data());
    images_.push_back(
        {&code, code.dump->scopes_of(code), fmt::format("{}jitted-{}-{}.so", place.folder, place.pid, index)});
  }
  return folder_.path() + "/" + images_[entry->second].name;
}

std::vector<perfdata::FileBuildId> ImageStore::write_images() const {
  std::vector<perfdata::FileBuildId> build_ids(images_.size());
  std::atomic<size_t> next = 0;
  Progress progress("Writing images", images_.size());
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < images_.size();) {
      progress.reach(index);
      const PlannedImage& planned = images_[index];
      planned.code->dump->count_read();
      const Image image = repaired_image(*planned.code, planned.scopes);
      folder_.write(planned.name, image.file.view());
      build_ids[index] = {.path = folder_.path() + "/" + planned.name, .id = image.build_id};
    }
  };
  const size_t threads =
      std::min({size_t{std::thread::hardware_concurrency()}, kMaxThreads, images_.size() / kImagesPerThread});
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < threads) helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return build_ids;
}

}  // namespace jitprof::inject
