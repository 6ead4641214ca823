#include "symbols/kernel_frames.h"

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

// The kernel's mapping is named kKernelLibrary plus a symbol, whose address stands in for the file offset.
std::string_view KernelFrames::read_symbols(const Process& kernel) {
  const Mapping* image = nullptr;
  kernel.mappings.for_each_in(0, UINT64_MAX, [&](const auto& range) {
    if (range.value.file != nullptr && range.value.file->path.starts_with(kKernelLibrary)) image = &range.value;
  });
  if (image == nullptr || image->file_offset == 0) {
    notes_.add("The kernel's address was hidden from the recorder. Record as root, or: sysctl kernel.kptr_restrict=0");
    return "kernel address not recorded";
  }
  if (kept_.empty() && !is_recorded_build(*image->file)) {
    notes_.add("The running kernel is not the recorded one. Kernel frames have names only under that kernel.");
    return "another kernel";
  }
  symbols_ = kept_.empty() ? &store_.running_kernel() : &kept_;
  const std::string anchor_name = image->file->path.substr(kKernelLibrary.size());
  anchor_ = symbols_->named(anchor_name.empty() ? "_text" : anchor_name);
  if (!anchor_) {
    notes_.add("/proc/kallsyms hides the kernel's symbols. Run as root, or: sysctl kernel.kptr_restrict=0");
    return "kernel symbols hidden";
  }
  shift_ = anchor_->address - image->file_offset;
  return {};
}

FrameId KernelFrames::frame_at(const Process& kernel, uint64_t address) {
  if (!failure_) failure_ = read_symbols(kernel);
  const Mapping* mapping = kernel.file_at(address);
  const bool is_module = mapping != nullptr && !mapping->file->path.starts_with(kKernelLibrary);
  const std::string library = is_module ? module_name(mapping->file->path) : std::string(kKernelLibrary);
  if (!failure_->empty()) return frames_.intern_unnamed(*failure_, FrameKind::kKernel, library);

  // Each load of a module gets its own address, so it is named only if it still lies where it lay.
  const std::optional<Kallsyms::Symbol> symbol = symbols_->at(asked_.emplace_back(address + shift_));
  const bool fits = symbol && (is_module ? shift_ == 0 && symbol->module == library : symbol->module.empty());
  if (!fits) return frames_.intern_unnamed("no kernel symbol", FrameKind::kKernel, library);
  return frames_.intern({.name = symbol->name, .library = library, .kind = FrameKind::kKernel});
}

std::string KernelFrames::used_symbols() const {
  return !anchor_ ? "" : std::string(anchor_->line) + "\n" + symbols_->excerpt(asked_);
}

}  // namespace jitprof::symbols
