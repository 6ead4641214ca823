#include "recorder/machine_checks.h"

#include <fmt/core.h>
#include <linux/capability.h>

#include <filesystem>
#include <set>

#include "base/text.h"
#include "recorder/agents/agent_loading.h"
#include "recorder/plan.h"
#include "recorder/process/container_limits.h"
#include "recorder/process/jvm_list.h"
#include "recorder/process/proc_files.h"
#include "symbols/running_kernel.h"

namespace jitprof::recorder {
namespace {

namespace fs = std::filesystem;

MachineCheck check_events(EventAccess access) {
  const std::optional<int64_t> paranoia = kernel_setting("perf_event_paranoid");
  const std::string level =
      paranoia ? fmt::format("kernel.perf_event_paranoid is {}", *paranoia) : "this kernel has none";
  if (access == EventAccess::kAll) return {"perf events", fmt::format("user and kernel code ({})", level)};
  const std::string lift = "sudo sysctl kernel.perf_event_paranoid=1";
  if (access == EventAccess::kUserOnly) {
    return {"perf events", fmt::format("user code only ({}); the agent's timers add system time", level), true, lift};
  }
  const bool is_policy = paranoia && (*paranoia <= 2 || TaskStatus(getpid()).has_capability(CAP_SYS_ADMIN));
  return {"perf events",
          fmt::format("refused{} ({}); the agent's timers sample JVMs instead",
                      is_policy ? " by a container or policy" : "", level),
          true,
          is_policy  ? "docker run --cap-add PERFMON"
          : paranoia ? lift
                     : ""};
}

MachineCheck check_counters(EventAccess access) {
  const std::vector<std::string> units = names_in(kPmuFolder);
  const auto is_core = [](const std::string& name) { return name.starts_with("cpu") || name.starts_with("armv"); };
  if (!std::ranges::any_of(units, is_core)) {
    return {"counters", "none, as in most virtual machines; cpu-clock is sampled instead", true};
  }
  return {"counters", access == EventAccess::kNone ? "present, but out of reach without perf events" : "present",
          access == EventAccess::kNone};
}

MachineCheck check_locked_memory() {
  const auto cpus = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  rlimit own{};
  getrlimit(RLIMIT_MEMLOCK, &own);
  if (own.rlim_cur == RLIM_INFINITY || TaskStatus(getpid()).has_capability(CAP_IPC_LOCK))
    return {"locked memory", "no limit"};
  const double kib =
      static_cast<double>(kernel_setting("perf_event_mlock_kb").value_or(0)) + own.rlim_cur / 1024.0 / cpus;
  // The size below which javac's samples are lost at 999 Hz on a busy machine.
  const bool is_tight = kib < 2048;
  return {"locked memory",
          fmt::format("{:.0f} KiB for each CPU's samples{}", kib, is_tight ? "; high rates may lose some" : ""),
          is_tight, is_tight ? "sudo sysctl kernel.perf_event_mlock_kb=8192" : ""};
}

MachineCheck check_ptrace() {
  const int64_t scope = kernel_setting("yama/ptrace_scope").value_or(0);
  const bool is_capable = TaskStatus(getpid()).has_capability(CAP_SYS_PTRACE);
  if (scope == 0 || (is_capable && scope < 3)) {
    return {"ptrace", fmt::format("{} JVMs can be read from outside", is_capable ? "all" : "this user's")};
  }
  return {"ptrace", fmt::format("kernel.yama.ptrace_scope is {}, so -p must load the agent", scope), true,
          scope < 3 ? "sudo sysctl kernel.yama.ptrace_scope=0" : ""};
}

MachineCheck check_kernel_symbols() {
  if (symbols::running_kernel_text_address() != 0) return {"kernel symbols", "readable"};
  return {"kernel symbols",
          fmt::format("hidden (kernel.kptr_restrict is {}, and perf_event_paranoid {})",
                      kernel_setting("kptr_restrict").value_or(0), kernel_setting("perf_event_paranoid").value_or(0)),
          true, "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"};
}

MachineCheck check_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const uint64_t threads = limit.rlim_max / sysconf(_SC_NPROCESSORS_ONLN);
  const bool is_low = threads < 2000;
  return {"open files", fmt::format("{}, enough for -p on about {} threads", limit.rlim_max, threads), is_low,
          is_low ? fmt::format("sudo prlimit --pid {} --nofile=524288", getppid()) : ""};
}

MachineCheck check_container() {
  const ContainerLimits limits;
  const std::optional<uint64_t> headroom = limits.memory_headroom();
  const std::string memory = headroom ? fmt::format("{} MB of memory left", *headroom >> 20) : "no memory limit";
  const std::string cpus = limits.cpu_quota() ? fmt::format("{:g} CPUs", *limits.cpu_quota()) : "no CPU quota";
  const bool is_tight = headroom && *headroom < kHeadroomToStart;
  return {"cgroup", memory + ", " + cpus, is_tight, is_tight ? "docker update --memory SIZE CONTAINER" : ""};
}

MachineCheck check_agent() try { return {"agent", agent_folder() + "/libprofjvmti.so"}; } catch (const Error& error) {
  return {"agent", fmt::format("{}. {}", error.what(), error.remedy()), true};
}

std::set<fs::path> java_programs() {
  std::vector<fs::path> folders;
  for (const std::string& name : names_in("/usr/lib/jvm")) folders.push_back(fs::path("/usr/lib/jvm") / name / "bin");
  if (const char* home = std::getenv("JAVA_HOME")) folders.push_back(fs::path(home) / "bin");
  if (const char* path = std::getenv("PATH")) std::ranges::copy(split(path, ":"), std::back_inserter(folders));
  std::set<fs::path> programs;
  for (const fs::path& folder : folders) {
    std::error_code missing;
    if (fs::path program = fs::canonical(folder / "java", missing); !missing) programs.insert(std::move(program));
  }
  return programs;
}

}  // namespace

std::vector<MachineCheck> check_machine() {
  const EventAccess access = event_access();
  std::vector<MachineCheck> checks = {check_events(access), check_counters(access), check_locked_memory(),
                                      check_ptrace(),       check_kernel_symbols(), check_open_files(),
                                      check_container(),    check_agent()};
  const std::set<fs::path> programs = java_programs();
  for (const fs::path& program : programs) {
    const std::string version = jdk_version_around(getpid(), program);
    checks.push_back({"JDK", fmt::format("{} at {}", version.empty() ? "unknown version" : version, program.string())});
  }
  if (programs.empty()) checks.push_back({"JDK", "none on PATH, in JAVA_HOME or in /usr/lib/jvm"});
  return checks;
}

}  // namespace jitprof::recorder
