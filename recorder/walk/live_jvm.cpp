#include "recorder/walk/live_jvm.h"

namespace jitprof::recorder {

hotspot::VmLayout JvmLibrary::read_layout(hotspot::Memory& memory) const {
  const auto lookup = [](void* context, const char* name) {
    const auto& self = *static_cast<const JvmLibrary*>(context);
    const std::optional<uint64_t> address = self.file->exported_symbol(name);
    return address ? *address + self.load_bias : 0;
  };
  return hotspot::read_vm_layout(memory, lookup, const_cast<JvmLibrary*>(this));
}

LiveJvm::LiveJvm(hotspot::Jvm& jvm, JvmLibrary library, ProcessMemory& memory, unwind::CodeMap& code,
                 FrameDefinitions& definitions, DefinitionContext& context, uint32_t pid)
    : jvm_(jvm),
      library_(library),
      code_(code),
      pauses_(jvm, memory),
      interpreted_(jvm, memory, pauses_, definitions),
      compiled_(jvm, memory, code, pauses_, context, pid, [this] { return stub_list(); }),
      thread_names_(jvm, context, pid) {}

uint64_t LiveJvm::stub_list() {
  if (!stub_list_) {
    const std::optional<uint64_t> address = library_.file->local_symbol("_ZN12StubCodeDesc5_listE");
    stub_list_ = address ? *address + library_.load_bias : 0;
  }
  return *stub_list_;
}

void LiveJvm::prepare() {
  pauses_.latest();
  interpreted_.begin_batch();
  interpreted_.notice_unloading();
  stub_list();
  thread_names_.read();
}

void LiveJvm::add_pauses(uint32_t pid, ProcessMemory& memory, jitdump::GcPauses& pauses) {
  // An agent has the events of collections along with those of threads.
  if (help_.names_threads) return;
  if (!collectors_ || !collectors_->are_ready()) collectors_.emplace(jvm_, memory);
  collectors_->look(pid, pauses);
}

// Each is applied in two batches, since a sample from before the unload can bring the dying code back in the first.
void LiveJvm::forget_unloaded_code(const channel::SharedMemory& shared) {
  const uint64_t count = shared.unload_count;
  const uint64_t first = std::exchange(unloads_done_, std::exchange(unloads_seen_, count));
  if (count - first >= shared.unloaded.size()) return code_.forget_all();
  for (uint64_t index = first; index != count; ++index)
    code_.forget_code(shared.unloaded[index % shared.unloaded.size()]);
}

void LiveJvm::begin_batch(const AgentHelp& help, bool may_redefine) {
  help_ = help;
  pauses_.follow(help.shared != nullptr ? &help.shared->collected_at : nullptr);
  if (help.shared != nullptr) forget_unloaded_code(*help.shared);
  if (may_redefine) interpreted_.expect_redefinition();
  interpreted_.begin_batch();
  compiled_.begin_batch(may_redefine);
}

}  // namespace jitprof::recorder
