#include "recorder/walk/live_process.h"

#include <fmt/core.h>

#include "base/text.h"
#include "recorder/process/mapped_file.h"

namespace jitprof::recorder {
namespace {

/// About 40 MB. Learning the hot ones again takes some milliseconds.
constexpr size_t kMaxSteps = 400'000;

}  // namespace

LiveProcess::LiveProcess(uint32_t pid, DefinitionContext& context, std::function<Descriptor()> borrow_memory)
    : pid_(pid), context_(context), memory_(pid, std::move(borrow_memory)), definitions_(context, pid) {
  code_.set_memory(&memory_);
}

void LiveProcess::inherit_mappings(const LiveProcess& parent) {
  code_.inherit_mappings(parent.code_);
  libraries_ = parent.libraries_;
  copied_ = parent.copied_;
  is_forked_jvm_ = parent.has_generated_code_ || parent.is_forked_jvm_;
}

void LiveProcess::map(const perfdata::Mmap& mapping, Libraries& libraries) {
  if (symbols::is_anonymous(mapping.path)) {
    has_generated_code_ = has_jvm_library();
    return code_.map_anonymous(mapping.address, mapping.size);
  }
  Library& library = **libraries_.insert(libraries.of(mapping, memory_)).first;
  const unwind::CallFrameTable* table = library.table();
  code_.map_file(mapping.address, mapping.size, mapping.file_offset, table);
  if (library.needs_copy()) copied_.assign(mapping.address, mapping.address + mapping.size, &library);
  const std::string_view name = base_name(mapping.path);
  can_redefine_classes_ |= name == "libinstrument.so" || name == "libjdwp.so";
  if (table == nullptr || name != "libjvm.so" || has_tried_jvm_) return;
  if (const std::optional<uint64_t> bias = load_bias(table->file(), mapping)) jvm_library_ = {&table->file(), *bias};
}

// Only once it has a code cache are its tables sure to be filled in.
LiveJvm* LiveProcess::jvm() {
  if (live_jvm_) return &*live_jvm_;
  if (has_generated_code_ && !std::exchange(has_tried_jvm_, true)) {
    jvm_ = hotspot::Jvm::open(memory_, jvm_library_.read_layout(memory_));
    if (jvm_) code_.await_jvm();
  }
  if (!jvm_ || !jvm_->has_started()) return nullptr;
  code_.forget_all();
  code_.set_jvm(&*jvm_);
  live_jvm_.emplace(*jvm_, jvm_library_, memory_, code_, definitions_, context_, pid_);
  live_jvm_->begin_batch(help_, can_redefine_classes_);
  return &*live_jvm_;
}

void LiveProcess::begin_batch(const AgentHelp& help) {
  help_ = help;
  memory_.refresh();
  if (code_.step_count() > kMaxSteps) code_.forget_all();
  if (live_jvm_) live_jvm_->begin_batch(help, can_redefine_classes_);
  code_.begin_batch(help.shared != nullptr);
}

void LiveProcess::watch_pauses() {
  if (live_jvm_) live_jvm_->watch_pauses();
}

void LiveProcess::add_pauses(jitdump::GcPauses& pauses) {
  if (live_jvm_ && memory_.failure() == 0) live_jvm_->add_pauses(pid_, memory_, pauses);
}

uint64_t LiveProcess::interpreted(const unwind::InterpretedFrame& frame) {
  return live_jvm_->interpreted().address_of(frame, context_.time);
}

uint64_t LiveProcess::preserve(uint64_t address) {
  if (live_jvm_ && jvm_->in_code_cache(address)) {
    if (has_dump_ || live_jvm_->compiled().describe(address)) return 0;
    context_.too_late_at = context_.time;
    return marker(memory_.failure() != 0 ? "[unnamed: compiled, and the JVM had exited]"
                                         : "[unnamed: compiled, while code was unloaded]");
  }
  if (const auto* library = copied_.find(address)) library->value->keep_in(context_.jit_folder);
  return 0;
}

void LiveProcess::flush() {
  definitions_.flush();
  if (live_jvm_) live_jvm_->compiled().flush();
}

void LiveProcess::restart() {
  definitions_.restart();
  if (!live_jvm_) return;
  live_jvm_->interpreted().restart();
  live_jvm_->compiled().restart();
}

WholeThreadNames* LiveProcess::thread_names() { return live_jvm_ ? live_jvm_->thread_names() : nullptr; }

// It gets its parent's name, also if its own has been read already.
void LiveProcess::add_thread(uint32_t tid) {
  if (thread_names() != nullptr) thread_names()->forget(tid);
  threads_.insert(tid);
}

bool LiveProcess::end_thread(uint32_t tid) {
  if (thread_names() != nullptr) thread_names()->forget(tid);
  return threads_.erase(tid) != 0 && threads_.empty();
}

void LiveProcess::on_short_name(uint32_t tid, std::string_view name) {
  if (thread_names() != nullptr) thread_names()->on_short_name(tid, name);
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
  const unwind::StackCopy copy(registers.sp(), stack);
  const unwind::Ending ending = walker.walk(code_, *this, registers, copy, chain);
  const bool copy_was_full = unwind::is_full_copy(stack.size(), requested_size);
  if (ending == unwind::Ending::kCopyEnded && !copy_was_full) fill_hole(copy);
  // A JVM's compiled code need not keep frame pointers, so a walk along them can skip frames unawares.
  const bool may_have_skipped = walker.used_frame_pointers() && (is_forked_jvm_ || has_tried_jvm_) && !live_jvm_;
  if (ending != unwind::Ending::kWhole || may_have_skipped) {
    chain.push_back(definitions_.marker(root_for(ending, copy_was_full)));
  }
}

void LiveProcess::trim_to_java(std::vector<uint64_t>& chain, size_t first) {
  if (!live_jvm_) return;
  // A stack's last frame is its thread's start, or says why it is incomplete.
  const auto java = std::find_if(chain.begin() + first, chain.end() - 1, [&](uint64_t address) {
    if (!jvm_->in_code_cache(address)) return jitdump::is_reserved(address);
    const hotspot::Blob* blob = code_.step_at(address, false).blob;
    return blob != nullptr &&
           (blob->kind == hotspot::BlobKind::kCompiled || blob->kind == hotspot::BlobKind::kNativeWrapper);
  });
  if (java != chain.end() - 1) chain.erase(chain.begin() + first, java);
}

std::string LiveProcess::problem() const {
  if (!has_tried_jvm_ || jvm_ || memory_.failure() == ESRCH) return {};
  const std::string cause =
      memory_.failure() != 0
          ? fmt::format("The memory of JVM {} may not be read ({})", pid_, std::strerror(memory_.failure()))
          : fmt::format("JVM {} has a layout that this jitprof does not know", pid_);
  if (!has_dump_) {
    return cause + ", so its Java code has no names. " +
           (memory_.failure() != 0 ? "Add --agent always, or run jitprof as root." : "Start it under jitprof record.");
  }
  return cause + ", so its stacks follow frame pointers. Run it with -XX:+PreserveFramePointer to make them longer.";
}

}  // namespace jitprof::recorder
