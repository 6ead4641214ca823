#include "recorder/agents/attach_target.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "hotspot/vm_flags.h"
#include "recorder/process/mapped_file.h"
#include "recorder/walk/libraries.h"
#include "recorder/walk/live_jvm.h"

namespace jitprof::recorder {
namespace {

constexpr uint64_t kStartLimit = 3 * kNsPerSecond;
/// The JVM's counters, its options among them, fit in this unless it was told to keep more.
constexpr size_t kCountersSize = 64 << 10;

/// The JVM's file of counters has the options that came from files too. An unnamed user's JVM has none.
std::string counters_of(uint32_t pid) {
  const TaskStatus status(pid);
  const Descriptor place =
      find_in_root_of(pid, fmt::format("/tmp/hsperfdata_{}/{}", user_name(status.user()), status.inner_id()));
  std::string text(is_plain_file(place) ? kCountersSize : 0, '\0');
  const Descriptor file(text.empty() ? -1 : open(path_of(place).c_str(), O_RDONLY | O_CLOEXEC));
  text.resize(std::max<ssize_t>(read(file.get(), text.data(), text.size()), 0));
  return text;
}

}  // namespace

AttachTarget::AttachTarget(RunningJvm jvm)
    : jvm_(std::move(jvm)), handle_(open(fmt::format("/proc/{}", pid()).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  perfdata::Mmap mapping = jvm_.library;
  mapping.path = jvm_.library_path;
  ProcessMemory memory(pid());
  memory.value(mapping.address);
  has_readable_memory_ = memory.failure() == 0;

  Libraries libraries;
  const unwind::CallFrameTable* table = libraries.of(mapping, memory)->table();
  is_hotspot_ = table != nullptr && table->file().exported_symbol("gHotSpotVMStructs");
  has_virtual_threads_ = table == nullptr || table->file().exported_symbol("JVM_VirtualThreadStart");
  warns_of_agents_ = has_virtual_threads_;
  // Nests came in the same version.
  can_sample_allocations_ = table == nullptr || table->file().exported_symbol("JVM_GetNestHost");
  if (table != nullptr && has_readable_memory_) {
    read_options(memory, JvmLibrary{&table->file(), load_bias(table->file(), mapping).value_or(0)}.read_layout(memory));
  } else {
    read_options_as_text();
  }
}

void AttachTarget::read_options(hotspot::Memory& memory, const hotspot::VmLayout& layout) {
  has_started_ = has_started_ && (!layout.call_stub_return || memory.static_field(layout.call_stub_return) != 0);
  disables_attach_ = hotspot::is_flag_on(memory, layout, "DisableAttachMechanism");
  reduces_signals_ = hotspot::is_flag_on(memory, layout, "ReduceSignalUsage");
  disables_agents_ = !hotspot::is_flag_on(memory, layout, "EnableDynamicAgentLoading", true);
  warns_of_agents_ = warns_of_agents_ && hotspot::find_flag(memory, layout, "EnableDynamicAgentLoading").is_default;
}

void AttachTarget::read_options_as_text() {
  const std::string text = read_proc_file(pid(), "cmdline") + read_proc_file(pid(), "environ") + counters_of(pid());
  const auto has = [&](std::string_view option) { return text.find(option) != std::string::npos; };
  disables_attach_ = has("+DisableAttachMechanism");
  reduces_signals_ = has("-Xrs") || has("+ReduceSignalUsage");
  disables_agents_ = has("-EnableDynamicAgentLoading");
  warns_of_agents_ = warns_of_agents_ && !has("+EnableDynamicAgentLoading");
}

void AttachTarget::check_attachable() const {
  const TaskStatus status(pid());
  if (!is_hotspot_)
    throw Error(fmt::format("JVM {} is not known to be HotSpot", pid()), "Start it under jitprof record.");
  if (!has_started_) {
    throw Error(fmt::format("process {} has loaded libjvm.so, but has not started a JVM", pid()),
                "Try again once it has.");
  }
  if (geteuid() != 0 && (status.user() != geteuid() || status.group() != getegid())) {
    throw Error(fmt::format("JVM {} belongs to another user or group, {}:{}", pid(), status.user(), status.group()),
                "Run jitprof with those ids, or as root.");
  }
  if (disables_attach_) {
    throw Error(fmt::format("JVM {} has attach disabled", pid()), "Start it without -XX:+DisableAttachMechanism.");
  }
  if (disables_agents_) {
    throw Error(fmt::format("JVM {} has dynamic agent loading disabled", pid()),
                "Start it with -XX:+EnableDynamicAgentLoading.");
  }
  if (status.is_stopped()) {
    throw Error(fmt::format("JVM {} is stopped, so it would not answer", pid()),
                fmt::format("Let it go on with: kill -CONT {}", pid()));
  }
}

void AttachTarget::await_readiness_for_signal() const {
  if (reduces_signals_) {
    throw Error(fmt::format("JVM {} runs with -Xrs, so no signal can start its attach listener, and the listener's "
                            "socket is gone from its /tmp",
                            pid()),
                "Start it again, and keep cleaners away from /tmp/.java_pid*.");
  }
  for (const uint64_t limit = now_ns() + kStartLimit; !TaskStatus(pid()).catches(SIGQUIT);) {
    if (now_ns() > limit) {
      throw Error(fmt::format("JVM {} does not catch SIGQUIT, which asks a JVM to listen for an attach", pid()),
                  "Try again once it has started, or start it without -Xrs.");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace jitprof::recorder
