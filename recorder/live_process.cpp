#include "recorder/live_process.h"

#include <fmt/core.h>

#include "base/text.h"
#include "symbols/process_table.h"

namespace jitprof::recorder {
namespace {

/// About 40 MB. Learning the hot ones again takes some milliseconds.
constexpr size_t kMaxSteps = 400'000;

}  // namespace

LiveProcess::LiveProcess(uint32_t pid, DefinitionContext& context)
    : pid_(pid), context_(context), memory_(pid), definitions_(context, pid) {
  code_.set_memory(&memory_);
}

void LiveProcess::inherit_mappings(const LiveProcess& parent) {
  code_.inherit_mappings(parent.code_);
  is_forked_jvm_ = parent.has_generated_code_ || parent.is_forked_jvm_;
}

void LiveProcess::map(const perfdata::Mmap& mapping, const unwind::CallFrameTable* table) {
  if (symbols::is_anonymous(mapping.path)) {
    has_generated_code_ = jvm_library_ != nullptr;
    return code_.map_anonymous(mapping.address, mapping.size);
  }
  code_.map_file(mapping.address, mapping.size, mapping.file_offset, table);
  const std::string_view name = base_name(mapping.path);
  can_redefine_classes_ |= name == "libinstrument.so" || name == "libjdwp.so";
  if (table == nullptr || name != "libjvm.so" || has_tried_jvm_) return;
  // A mapping starts at a page, which can be before its segment does.
  const uint64_t middle = mapping.size / 2;
  if (const std::optional<uint64_t> address = table->file().address_of(mapping.file_offset + middle)) {
    jvm_library_ = &table->file();
    jvm_load_bias_ = mapping.address + middle - *address;
  }
}

// Only once it has a code cache are its tables sure to be filled in.
void LiveProcess::open_jvm() {
  if (!has_tried_jvm_) {
    has_tried_jvm_ = true;
    const auto lookup = [](void* context, const char* name) {
      const auto& self = *static_cast<LiveProcess*>(context);
      const std::optional<uint64_t> address = self.jvm_library_->exported_symbol(name);
      return address ? *address + self.jvm_load_bias_ : 0;
    };
    jvm_ = hotspot::Jvm::open(memory_, hotspot::read_vm_layout(memory_, lookup, this));
    if (jvm_) code_.await_jvm();
  }
  if (!jvm_ || !jvm_->has_started()) return;
  code_.forget_all();
  code_.set_jvm(&*jvm_);
  methods_.emplace(*jvm_, memory_, definitions_).begin_batch(collected_at_);
}

// Each is applied in two batches, since a sample from before the unload can bring the dying code back in the first.
void LiveProcess::forget_unloaded_code(const channel::SharedMemory& shared) {
  const uint64_t count = shared.unload_count;
  const uint64_t first = std::exchange(unloads_done_, std::exchange(unloads_seen_, count));
  if (count - first >= shared.unloaded.size()) return code_.forget_all();
  for (uint64_t index = first; index != count; ++index)
    code_.forget_code(shared.unloaded[index % shared.unloaded.size()]);
}

void LiveProcess::begin_batch(const channel::SharedMemory* shared) {
  collected_at_ = shared != nullptr ? &shared->collected_at : nullptr;
  memory_.refresh();
  if (code_.step_count() > kMaxSteps) code_.forget_all();
  if (shared != nullptr) forget_unloaded_code(*shared);
  code_.begin_batch(shared != nullptr);
  if (methods_ && can_redefine_classes_) methods_->expect_redefinition();
  if (methods_) methods_->begin_batch(collected_at_);
}

uint64_t LiveProcess::interpreted(const unwind::InterpretedFrame& frame) {
  return methods_->address_of(frame, context_.time);
}

// The kernel's copy stops at a page that was never touched, as in a large buffer. Reading it from here maps the
// shared page of zeros there, so that later copies go on.
void LiveProcess::fill_hole(const unwind::StackCopy& copy) {
  constexpr uint64_t kPageSize = 4096;
  constexpr uint64_t kLongestCopy = 64 << 10;
  for (uint64_t page = copy.end(); page < std::min(copy.wanted(), copy.end() + kLongestCopy); page += kPageSize) {
    memory_.value<uint8_t>(page);
  }
}

std::string_view LiveProcess::root_for(unwind::Ending ending, bool copy_was_full) const {
  if (ending == unwind::Ending::kCopyEnded && copy_was_full) return unwind::root_of(ending, true);
  if (is_forked_jvm_) return "[incomplete: forked from a JVM]";
  if (memory_.failure() == ESRCH) return "[incomplete: process had exited]";
  if (memory_.failure() != 0) return "[incomplete: memory may not be read]";
  if (ending != unwind::Ending::kCopyEnded && has_tried_jvm_ && !jvm_) return "[incomplete: unknown JVM layout]";
  return unwind::root_of(ending, copy_was_full);
}

void LiveProcess::walk(unwind::Walker& walker, const unwind::Registers& registers, Bytes stack, size_t requested_size,
                       std::vector<uint64_t>& chain) {
  if (has_generated_code_ && !methods_) open_jvm();
  const unwind::StackCopy copy(registers.sp(), stack);
  const unwind::Ending ending = walker.walk(code_, *this, registers, copy, chain);
  const bool copy_was_full = unwind::is_full_copy(stack.size(), requested_size);
  if (ending == unwind::Ending::kCopyEnded && !copy_was_full) fill_hole(copy);
  // A JVM's compiled code need not keep frame pointers, so a walk along them can skip frames unawares.
  const bool may_have_skipped = walker.used_frame_pointers() && (is_forked_jvm_ || has_tried_jvm_) && !methods_;
  if (ending != unwind::Ending::kWhole || may_have_skipped) {
    chain.push_back(definitions_.marker(root_for(ending, copy_was_full)));
  }
}

std::string LiveProcess::problem() const {
  if (!has_tried_jvm_ || jvm_ || memory_.failure() == ESRCH) return {};
  const std::string cause =
      memory_.failure() != 0
          ? fmt::format("The memory of JVM {} may not be read ({})", pid_, std::strerror(memory_.failure()))
          : fmt::format("JVM {} has a layout that this jitprof does not know", pid_);
  return cause + ", so its stacks follow frame pointers. Run it with -XX:+PreserveFramePointer to make them longer.";
}

}  // namespace jitprof::recorder
