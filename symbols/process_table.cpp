#include "symbols/process_table.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <cinttypes>
#include <cstdio>

#include "base/text.h"
#include "symbols/callchain.h"
#include "symbols/debug_info.h"

namespace jitprof::symbols {
namespace {

struct ImageName {
  uint32_t pid = 0;
  uint64_t index = 0;
};

std::optional<ImageName> parse_image_name(std::string_view path) {
  if (!base_name(path).starts_with("jitted-")) return std::nullopt;
  const std::string name(base_name(path));
  ImageName image;
  size_t length = 0;
  std::sscanf(name.c_str(), "jitted-%" SCNu32 "-%" SCNu64 ".so%zn", &image.pid, &image.index, &length);
  return length == name.size() ? std::optional(image) : std::nullopt;
}

bool has_file_in(const AddressMap<Mapping>& mappings, uint64_t start, uint64_t end) {
  bool found = false;
  mappings.for_each_in(start, end, [&](const auto& range) { found = found || range.value.file != nullptr; });
  return found;
}

}  // namespace

bool is_anonymous(std::string_view path) {
  constexpr std::array kPrefixes = {
      "//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV", "[anon", "[heap]", "[stack"};
  return path.empty() || std::ranges::any_of(kPrefixes, [&](const char* prefix) { return path.starts_with(prefix); });
}

// A deleted file's inode is soon used again, so the path tells them apart.
std::string library_copy_path(const std::string& jit_folder, const FileIdentity& library) {
  const std::string id = library.build_id.empty() ? fmt::format("{}-{:x}", library.inode,
                                                                XXH3_64bits(library.path.data(), library.path.size()))
                                                  : hex_of(bytes_of(library.build_id));
  return fmt::format("{}/library-{}.so", jit_folder, id);
}

std::string archived_kernel_symbols(const std::string& jit_folder) {
  return read_file(fmt::format("{}/{}", jit_folder, kArchivedKernelSymbols)).value_or("");
}

FileIdentity identity_of(const perfdata::Mmap& mmap) {
  return {std::string(mmap.path), std::string(text_of(mmap.build_id.bytes())), mmap.inode};
}

bool is_image_path(std::string_view path) { return parse_image_name(path).has_value(); }

const Mapping* Process::file_at(uint64_t address) const {
  const auto* range = mappings.find(address);
  return range != nullptr && range->value.file != nullptr ? &range->value : nullptr;
}

void ProcessTable::apply(const perfdata::Record& record) {
  const std::endian order = recording_.order();
  switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      return add_mapping(checked(perfdata::decode_mmap(record.bytes, order), recording_, record), record.time);
    case PERF_RECORD_COMM:
      return rename(checked(perfdata::decode_comm(record.bytes, order), recording_, record), record.time);
    case PERF_RECORD_FORK:
      return fork(checked(perfdata::decode_task(record.bytes, order), recording_, record));
    default:
      // EXIT too: a task is still sampled on its way out. The fork that reuses its id replaces it.
      return;
  }
}

std::string_view ProcessTable::thread_name(uint32_t tid) const {
  const auto found = thread_names_.find(tid);
  if (found != thread_names_.end()) return found->second;
  return tid == 0 ? "swapper" : "";
}

void ProcessTable::rename(const perfdata::Comm& comm, uint64_t time) {
  thread_names_[comm.tid] = *names_.emplace(comm.name).first;
  if (comm.exec) processes_[comm.pid] = {.version = ++last_version_, .started_at = time};
}

void ProcessTable::fork(const perfdata::Task& task) {
  thread_names_[task.tid] = thread_name(task.parent_tid);
  if (task.pid == task.parent_pid || task.synthesized) return;
  Process& child = processes_[task.pid];
  child = processes_[task.parent_pid];
  child.version = ++last_version_;
  child.started_at = task.time;
}

Mapping ProcessTable::file_mapping(const perfdata::Mmap& mmap) {
  return {&*files_.insert(identity_of(mmap)).first, mmap.address, mmap.file_offset};
}

void ProcessTable::add_mapping(const perfdata::Mmap& mmap, uint64_t time) {
  const AddressSpace space = space_of_cpu_mode(mmap.misc);
  if (space == AddressSpace::kGuest) return;
  Process& process = processes_[space == AddressSpace::kKernel ? perfdata::kKernelPid : mmap.pid];
  const std::string_view path = mmap.path.substr(0, mmap.path.rfind(" (deleted)"));
  if (jitdump::pid_of_dump_path(path)) {
    return add_dump(process, {std::string(path), mmap.inode, process.started_at, time});
  }
  if ((mmap.misc & PERF_RECORD_MISC_MMAP_DATA) != 0) return;

  const uint64_t end = mmap.address + std::min(mmap.size, UINT64_MAX - mmap.address);
  const bool is_image = is_image_path(path);
  if (!is_image && !is_anonymous(path)) {
    process.mappings.assign(mmap.address, end, file_mapping(mmap));
    process.is_jvm = process.is_jvm || base_name(path) == "libjvm.so";
    process.version = ++last_version_;
    return;
  }
  if (is_image && !add_dump_of_image(process, mmap, time)) {
    process.images.assign(mmap.address, end, file_mapping(mmap));
    process.version = ++last_version_;
  }
  // Unmapping is not recorded, so a closed library is still here. With a dump, nothing else changes by new memory.
  if (process.dumps.empty() || has_file_in(process.mappings, mmap.address, end)) {
    process.mappings.assign(mmap.address, end, {});
    process.version = ++last_version_;
  }
}

void ProcessTable::add_dump(Process& process, const DumpReference& reference) {
  for (const DumpReference* known : process.dumps) {
    if (known->stored_path == reference.stored_path && known->inode == reference.inode) return;
  }
  process.dumps.push_back(&references_.emplace_back(reference));
  process.version = ++last_version_;
}

// The dump knows more than its images, and gives the same answers as before the recording was injected.
bool ProcessTable::add_dump_of_image(Process& process, const perfdata::Mmap& mmap, uint64_t time) {
  const ImageName image = *parse_image_name(mmap.path);
  const auto has_image = [&](DumpReference* reference) {
    const JitDump* dump = finder_.find(*reference);
    const JitCode* code = dump == nullptr ? nullptr : dump->code_with_index(image.index);
    // Our inject also maps single bytes, up to the one after the code.
    return code != nullptr &&
           (mmap.address - code->load->address <= code->load->code.size() || !dump->dump().moves.empty());
  };
  if (std::ranges::any_of(process.dumps, has_image)) return true;

  const std::string path = std::string(mmap.path.substr(0, mmap.path.rfind('/') + 1)) + jitdump::dump_name(image.pid);
  DumpReference& beside = dumps_beside_images_[{path, process.started_at}];
  if (beside.stored_path.empty()) beside = {path, 0, process.started_at, time};
  if (!has_image(&beside)) return false;
  process.dumps.push_back(&beside);
  process.version = ++last_version_;
  return true;
}

JitHit ProcessTable::jit_code_at(uint32_t pid, uint64_t time, uint64_t address) {
  const Process& process = processes_[pid];
  JitHit miss;
  if (process.file_at(address) != nullptr) return miss;
  DumpReference* missing = nullptr;
  for (auto newest = process.dumps.rbegin(); newest != process.dumps.rend(); ++newest) {
    DumpReference& reference = **newest;
    if (reference.defines_reserved_addresses() != jitdump::is_reserved(address)) continue;
    const JitDump* dump = finder_.find(reference);
    if (dump == nullptr) {
      missing = &reference;
      continue;
    }
    JitHit hit = dump->find(address, time);
    miss.holds_until = hit.holds_until = std::min(hit.holds_until, miss.holds_until);
    if (hit.code != nullptr) return hit;
  }
  // An injected recording has images in the dump's place, and a stray address beside them is no reason to fail.
  if (missing != nullptr && process.images.empty()) finder_.require(*missing);
  return miss;
}

}  // namespace jitprof::symbols
