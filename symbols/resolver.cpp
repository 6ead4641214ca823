#include "symbols/resolver.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "symbols/jit_frames.h"
#include "symbols/kernel_frames.h"
#include "symbols/names.h"
#include "symbols/native_frames.h"
#include "symbols/perf_map.h"

namespace jitprof::symbols {
namespace {

/// A part of a vector that still grows.
struct Slice {
  uint32_t start = 0;
  uint32_t size = 0;
};

/// What an address of a process meant when it was last looked up.
struct Meaning {
  uint64_t from = 0;
  uint64_t until = 0;
  uint32_t version = 0;
  Slice frames;
  uint64_t number = 0;
};

/// An address or offset, and a number for what it lies in.
struct Place {
  uint64_t owner;
  uint64_t position;

  bool operator==(const Place&) const = default;
};

struct PlaceHash {
  size_t operator()(const Place& place) const { return place.position + place.owner * 0x9E37'79B9'7F4A'7C15; }
};

/// Stacks walked by frame pointers hold stray numbers without end.
constexpr size_t kMaxCachedAddresses = 1'500'000;
constexpr size_t kMaxCachedFrames = 16'000'000;

/// Just above the recorder's reserved addresses. Each marker has two, so that it reads the same as a return address.
constexpr uint64_t kFirstMarkerAddress = jitdump::kReservedEnd;

}  // namespace

class Resolver::Implementation {
 public:
  Implementation(const perfdata::Recording& recording, SymbolStore& store, std::string kernel_symbols)
      : table(recording),
        store_(store),
        frames_(store.frames()),
        jit_(frames_, store.naming().lines, store.naming().scopes),
        native_(recording, store, notes),
        perf_maps_(recording, notes),
        kernel_(recording, store, std::move(kernel_symbols), notes) {
    // Growing by steps would rehash all twice over. On javac there is a new address for each 100 bytes or so.
    const size_t expected = std::min<size_t>(recording.data().size() / 128, 50'000);
    meanings_.reserve(expected);
    by_offset_.reserve(expected);
  }

  const Meaning& meaning_at(uint32_t pid, const Process& process, uint64_t time, CodeAddress address) {
    const bool is_user = address.space == AddressSpace::kUser;
    const uint64_t owner = uint64_t{is_user ? pid : 0} << 8 | static_cast<uint8_t>(address.space);
    Meaning& meaning = meanings_[{owner, address.value}];
    if (time < meaning.from || time >= meaning.until || (is_user && meaning.version != process.version)) {
      meaning = look_up(pid, process, time, address);
    }
    return meaning;
  }

  std::span<const uint64_t> meanings_at(uint32_t pid, uint64_t time, std::span<const CodeAddress> addresses) {
    const Process& process = table.process(pid);
    numbers_.clear();
    for (const CodeAddress address : addresses) numbers_.push_back(meaning_at(pid, process, time, address).number);
    return numbers_;
  }

  std::span<const FrameId> frames_at(uint32_t pid, const Process& process, uint64_t time, CodeAddress address) {
    const Slice chain = meaning_at(pid, process, time, address).frames;
    return std::span(chains_).subspan(chain.start, chain.size);
  }

  ResolvedStack stack_of(const perfdata::Sample& sample, size_t most_frames);
  std::vector<UsedFile> used_files() const;
  std::string used_kernel_symbols() const { return kernel_.used_symbols(); }
  Site site_at(uint32_t pid, uint64_t time, CodeAddress address);
  const FrameTable& frames() const { return frames_; }

  std::vector<FrameId> frames_in(const MachineCode& code, uint64_t offset) {
    std::vector<FrameId> chain;
    code.jit != nullptr ? jit_.append(*code.jit, offset, chain) : native_.append_with_source(code, offset, chain);
    return chain;
  }

  uint64_t address_of_marker(std::string_view name) {
    const size_t number =
        std::ranges::find(markers_, name, [&](FrameId id) { return frames_[id].name; }) - markers_.begin();
    if (number == markers_.size()) markers_.push_back(frames_.intern({.name = name, .kind = FrameKind::kMarker}));
    return kFirstMarkerAddress + 2 * number + 1;
  }

  std::optional<ElfFile> open_file(const Mapping& mapping) { return native_.open_again(mapping); }

  void limit_memory() {
    if (meanings_.size() < kMaxCachedAddresses && chains_.size() < kMaxCachedFrames) return;
    meanings_.clear();
    by_offset_.clear();
    chains_.clear();
  }

  ProcessTable table;
  Notes notes;

 private:
  Meaning look_up(uint32_t pid, const Process& process, uint64_t time, CodeAddress address);
  FrameId unnamed_frame(const Process& process, uint64_t time, uint64_t address);
  const PerfMap::Function* mapped_function(uint32_t pid, const Process& process, uint64_t address);
  FrameId frame_of(const PerfMap::Function& function, const Process& process);

  /// The frames that `append` adds.
  template <typename Append>
  Slice new_chain(Append append) {
    const uint32_t start = chains_.size();
    append();
    return {start, static_cast<uint32_t>(chains_.size() - start)};
  }

  /// The same, once for this offset in a file, whichever process has it where.
  template <typename Append>
  Slice chain_of(const void* owner, uint64_t offset, Append append) {
    Slice& chain = by_offset_[{reinterpret_cast<uintptr_t>(owner), offset}];
    return chain.size != 0 ? chain : chain = new_chain(append);
  }

  Slice chain_of(FrameId frame) {
    return chain_of(nullptr, frame, [&] { chains_.push_back(frame); });
  }

  Slice chain_of(const Mapping& mapping, uint64_t address, bool is_image) {
    return chain_of(mapping.file, mapping.file_offset_of(address),
                    [&] { native_.append(mapping, address, is_image, chains_); });
  }

  SymbolStore& store_;
  FrameTable& frames_;
  JitFrames jit_;
  NativeFrames native_;
  PerfMaps perf_maps_;
  KernelFrames kernel_;
  std::vector<FrameId> stack_;
  std::vector<uint64_t> numbers_;
  std::vector<FrameId> chains_;
  std::vector<FrameId> markers_;
  boost::unordered_flat_map<Place, Meaning, PlaceHash> meanings_;
  boost::unordered_flat_map<Place, Slice, PlaceHash> by_offset_;
};

FrameId Resolver::Implementation::unnamed_frame(const Process& process, uint64_t time, uint64_t address) {
  const auto jit_frame = [&](std::string_view cause) {
    return frames_.intern_unnamed(cause, FrameKind::kCompiled, kJitLibrary);
  };
  const JitDump* newest = nullptr;
  for (const DumpReference* reference : process.dumps) {
    if (!reference->defines_reserved_addresses() && reference->dump != nullptr) newest = reference->dump;
  }
  if (newest != nullptr && time >= newest->stopped_at()) {
    notes.add(
        "The agent stopped before the recording did, so later JIT code has no names. "
        "It told the recorder why, or else the JVM's standard error.");
    return jit_frame("the agent had stopped");
  }
  if (newest != nullptr && time < newest->complete_from()) {
    notes.add(
        "The agent's files reached their size limit, and code that the JVM had freed was dropped from them. "
        "Read a recording sooner, or give the agent a larger maxsize=.");
    return jit_frame("dropped at the agent's maxsize");
  }
  // perf inject drops anonymous mappings, so with a dump they cannot tell stray addresses from unreported code.
  if (newest != nullptr || !process.images.empty()) return jit_frame("unknown code");
  if (process.mappings.find(address) == nullptr) return frames_.intern_unnamed("unknown code", FrameKind::kUnknown, "");
  if (!process.is_jvm) return jit_frame("generated code with no JIT dump");
  notes.add(
      "A JVM ran without the agent, so its Java code has no names. "
      "Start it with jitprof record -- java ..., or give it -agentpath:PATH/libprofjvmti.so.");
  return jit_frame("JVM without the agent");
}

// A map has no times, so it cannot tell what a runtime's dump does not.
const PerfMap::Function* Resolver::Implementation::mapped_function(uint32_t pid, const Process& process,
                                                                   uint64_t address) {
  const bool has_dump = !std::ranges::all_of(process.dumps, &DumpReference::defines_reserved_addresses);
  return has_dump ? nullptr : perf_maps_.find(pid, process.started_at, address);
}

FrameId Resolver::Implementation::frame_of(const PerfMap::Function& function, const Process& process) {
  constexpr FrameKind kKind = FrameKind::kCompiled;
  if (function.name.empty()) return frames_.intern_unnamed("several names in the perf map", kKind, kJitLibrary);
  const FunctionName parsed = process.is_jvm ? parse_jvm_map_symbol(function.name) : parse_symbol(function.name);
  return frames_.intern({.name = parsed.name, .signature = parsed.signature, .library = kJitLibrary, .kind = kKind});
}

Meaning Resolver::Implementation::look_up(uint32_t pid, const Process& process, uint64_t time, CodeAddress address) {
  Meaning meaning{.until = kForever, .version = process.version, .number = store_.new_meaning()};
  const bool names_native_code = store_.naming().names_native_code;
  const auto whole = [&](std::string_view library, FrameKind kind) {
    return chain_of(frames_.intern({.name = library, .library = library, .kind = kind}));
  };
  if (address.space == AddressSpace::kKernel) {
    meaning.frames = names_native_code ? chain_of(kernel_.frame_at(table.process(perfdata::kKernelPid), address.value))
                                       : whole(kKernelLibrary, FrameKind::kKernel);
  } else if (address.space == AddressSpace::kGuest) {
    meaning.frames = chain_of(frames_.intern_unnamed("guest or hypervisor", FrameKind::kUnknown, ""));
  } else if (const uint64_t marker = (address.value - kFirstMarkerAddress) / 2; marker < markers_.size()) {
    meaning.frames = chain_of(markers_[marker]);
  } else if (const Mapping* mapping = process.file_at(address.value)) {
    meaning.frames =
        names_native_code ? chain_of(*mapping, address.value, false) : whole(mapping->file->path, FrameKind::kNative);
  } else {
    const JitHit hit = table.jit_code_at(pid, time, address.value);
    meaning.from = time;
    meaning.until = hit.holds_until;
    if (hit.code != nullptr) {
      meaning.frames = new_chain([&] { jit_.append(*hit.code, address.value - hit.start, chains_); });
    } else if (const auto* image = process.images.find(address.value)) {
      meaning.frames = chain_of(image->value, address.value, true);
    } else if (const PerfMap::Function* function = mapped_function(pid, process, address.value)) {
      meaning.frames = chain_of(frame_of(*function, process));
    } else {
      meaning.frames = chain_of(unnamed_frame(process, time, address.value));
    }
  }
  return meaning;
}

Site Resolver::Implementation::site_at(uint32_t pid, uint64_t time, CodeAddress address) {
  const Process& process = table.process(pid);
  // This also opens the file that is asked below.
  const Frame& frame = frames_[frames_at(pid, process, time, address).back()];
  if (!frame.unnamed_cause().empty() || frame.kind == FrameKind::kMarker) return {};
  if (address.space == AddressSpace::kKernel) return {kernel_.offset_in_function(address.value)};
  if (const Mapping* mapping = process.file_at(address.value)) return native_.site_at(*mapping, address.value, false);
  if (const JitHit hit = table.jit_code_at(pid, time, address.value); hit.code != nullptr) {
    const uint64_t offset = address.value - hit.start;
    const Bytes code = hit.code->load->code;
    if (jitdump::is_reserved(address.value) || offset >= code.size()) return {offset};
    return {offset, code.subspan(offset), {code, hit.code->dump->dump().header.elf_machine, hit.start, hit.code}};
  }
  if (const PerfMap::Function* function = mapped_function(pid, process, address.value)) {
    return {address.value - function->start};
  }
  const auto* image = process.images.find(address.value);
  return image == nullptr ? Site() : native_.site_at(image->value, address.value, true);
}

ResolvedStack Resolver::Implementation::stack_of(const perfdata::Sample& sample, size_t most_frames) {
  limit_memory();
  stack_.clear();
  ResolvedStack resolved;
  const Process& process = table.process(sample.pid);
  for_each_address(sample, [&](CodeAddress address) {
    if (stack_.size() > most_frames) return;
    const Meaning& meaning = meaning_at(sample.pid, process, sample.time, address);
    if (stack_.empty()) {
      resolved.leaf_holds_until = meaning.until;
      resolved.leaf_size = meaning.frames.size;
    } else {
      resolved.callers_hold_until = std::min(resolved.callers_hold_until, meaning.until);
    }
    for (uint32_t i = 0; i < meaning.frames.size; ++i) stack_.push_back(chains_[meaning.frames.start + i]);
  });
  resolved.frames = stack_;
  return resolved;
}

std::vector<UsedFile> Resolver::Implementation::used_files() const {
  std::vector<UsedFile> files = native_.used_files();
  for (const JitDump* dump : table.dumps()) {
    const std::string name = name_in_folder(dump->path());
    files.push_back({dump->path(), name, dump->dump_bytes()});
    if (dump->side() == nullptr) continue;
    files.push_back({jitdump::side_path_of(dump->path()), jitdump::side_path_of(name), dump->side_bytes()});
  }
  for (UsedFile& map : perf_maps_.used_files()) files.push_back(std::move(map));
  return files;
}

Resolver::Resolver(const perfdata::Recording& recording, SymbolStore& store, std::string kernel_symbols)
    : implementation_(std::make_unique<Implementation>(recording, store, std::move(kernel_symbols))) {}

Resolver::~Resolver() = default;

ProcessTable& Resolver::processes() { return implementation_->table; }

std::span<const FrameId> Resolver::frames_at(uint32_t pid, uint64_t time, CodeAddress address) {
  implementation_->limit_memory();
  return implementation_->frames_at(pid, processes().process(pid), time, address);
}

std::span<const uint64_t> Resolver::meanings_at(uint32_t pid, uint64_t time, std::span<const CodeAddress> addresses) {
  return implementation_->meanings_at(pid, time, addresses);
}

Site Resolver::site_at(uint32_t pid, uint64_t time, CodeAddress address) {
  return implementation_->site_at(pid, time, address);
}

std::vector<FrameId> Resolver::frames_in(const MachineCode& code, uint64_t offset) {
  return implementation_->frames_in(code, offset);
}

const FrameTable& Resolver::frames() const { return implementation_->frames(); }

ResolvedStack Resolver::stack_of(const perfdata::Sample& sample, size_t most_frames) {
  return implementation_->stack_of(sample, most_frames);
}

std::vector<UsedFile> Resolver::used_files() const { return implementation_->used_files(); }

std::string Resolver::used_kernel_symbols() const { return implementation_->used_kernel_symbols(); }

uint64_t Resolver::address_of_marker(std::string_view name) { return implementation_->address_of_marker(name); }

std::optional<ElfFile> Resolver::open_file(const Mapping& mapping) { return implementation_->open_file(mapping); }

std::vector<std::string> Resolver::notes() const {
  Notes notes = implementation_->notes;
  for (const JitDump* dump : implementation_->table.dumps()) {
    for (std::string& note : dump->notes()) notes.add(std::move(note));
  }
  return notes.all();
}

}  // namespace jitprof::symbols
