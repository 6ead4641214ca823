#include "symbols/kernel_frames.h"

#include <charconv>

#include "base/text.h"
#include "symbols/native_frames.h"
#include "symbols/running_kernel.h"

namespace jitprof::symbols {
namespace {

/// "/lib/modules/6.1.0/kvm-amd.ko.xz" gives "[kvm_amd]", as kallsyms has it.
std::string module_name(std::string_view path) {
  std::string name(base_name(path).substr(0, base_name(path).find(".ko")));
  std::ranges::replace(name, '-', '_');
  return name.starts_with('[') ? name : "[" + name + "]";
}

}  // namespace

bool KernelFrames::is_recorded_build(const FileIdentity& image) const {
  const std::string_view recorded =
      image.build_id.empty() ? listed_build_id(recording_, kKernelLibrary) : image.build_id;
  return recorded.empty() ? was_recorded_here(recording_)
                          : is_same_build_id(recorded, bytes_of(running_kernel_build_id()));
}

// A line is "ADDRESS TYPE NAME", and in a module ends with a tab and "[MODULE]".
void KernelFrames::read_symbols() {
  text_ = read_file("/proc/kallsyms").value_or("");
  for (const std::string_view line : split(text_, "\n")) {
    Symbol symbol{};
    const std::string_view rest(std::from_chars(line.begin(), line.end(), symbol.address, 16).ptr, line.end());
    if (rest.size() < 4 || symbol.address == 0) continue;
    const size_t tab = rest.find('\t', 3);
    if (tab != std::string_view::npos) symbol.module = rest.substr(tab + 1);
    const std::string_view name = rest.substr(0, tab).substr(3);
    const bool is_code = std::string_view("tTwW").find(rest[1]) != std::string_view::npos;
    if (is_code && name != "_etext" && name != "_einittext") symbol.name = name;
    symbols_.push_back(symbol);
  }
  if (!std::ranges::is_sorted(symbols_, {}, &Symbol::address)) std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

// The kernel's mapping is named kKernelLibrary plus a symbol, whose address stands in for the file offset.
std::string_view KernelFrames::start_reading(const Process& kernel) {
  const Mapping* image = nullptr;
  kernel.mappings.for_each_in(0, UINT64_MAX, [&](const auto& range) {
    if (range.value.file != nullptr && range.value.file->path.starts_with(kKernelLibrary)) image = &range.value;
  });
  if (image == nullptr || image->file_offset == 0) {
    notes_.add("The kernel's address was hidden from the recorder. Record as root, or: sysctl kernel.kptr_restrict=0");
    return "kernel address not recorded";
  }
  if (!is_recorded_build(*image->file)) {
    notes_.add("The running kernel is not the recorded one. Kernel frames have names only under that kernel.");
    return "another kernel";
  }
  anchor_name_ = image->file->path.substr(kKernelLibrary.size());
  anchor_address_ = image->file_offset;
  reading_ = std::async(std::launch::async, [this] { read_symbols(); });
  return {};
}

std::string_view KernelFrames::finish_reading() {
  reading_.get();
  const auto anchor = std::ranges::find(symbols_, anchor_name_.empty() ? "_text" : anchor_name_, &Symbol::name);
  if (anchor == symbols_.end()) {
    notes_.add("/proc/kallsyms hides the kernel's symbols. Run as root, or: sysctl kernel.kptr_restrict=0");
    return "kernel symbols hidden";
  }
  shift_ = anchor->address - anchor_address_;
  return {};
}

const KernelFrames::Symbol* KernelFrames::symbol_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  return after == symbols_.begin() || after[-1].name.empty() ? nullptr : &after[-1];
}

void KernelFrames::prepare(const Process& kernel) {
  if (!failure_) failure_ = start_reading(kernel);
}

FrameId KernelFrames::frame_at(const Process& kernel, uint64_t address) {
  prepare(kernel);
  if (reading_.valid()) failure_ = finish_reading();
  const Mapping* mapping = kernel.file_at(address);
  const bool is_module = mapping != nullptr && !mapping->file->path.starts_with(kKernelLibrary);
  const std::string library = is_module ? module_name(mapping->file->path) : std::string(kKernelLibrary);
  if (!failure_->empty()) return frames_.intern_unnamed(*failure_, FrameKind::kKernel, library);

  // Each load of a module gets its own address, so it is named only if it still lies where it lay.
  const Symbol* symbol = symbol_at(address + shift_);
  const bool fits =
      symbol != nullptr && (is_module ? shift_ == 0 && symbol->module == library : symbol->module.empty());
  if (!fits) return frames_.intern_unnamed("no kernel symbol", FrameKind::kKernel, library);
  return frames_.intern({.name = symbol->name, .library = library, .kind = FrameKind::kKernel});
}

}  // namespace jitprof::symbols
