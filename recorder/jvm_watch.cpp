#include "recorder/jvm_watch.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "base/text.h"
#include "jitdump/dump_reader.h"
#include "recorder/process/proc_files.h"
#include "symbols/process_table.h"

namespace jitprof::recorder {
namespace {

struct BuildTool {
  std::string_view name;
  std::string_view client_prefix;
  std::string_view daemon_argument;
  std::string_view remedy;
};

constexpr auto kBuildTools = std::to_array<BuildTool>({
    {"Gradle", "gradle", "org.gradle.launcher.daemon", "Add --no-daemon."},
    {"Kotlin", "gradle", "KotlinCompileDaemon", "Add -Pkotlin.compiler.execution.strategy=in-process."},
    {"Maven", "mvnd", "org.mvndaemon.mvnd", "Run mvnd --stop first, or use mvn."},
    {"sbt", "sbt", "sbt-launch", "Run sbt --client shutdown first, and leave out --client."},
    {"Bazel", "bazel", "A-server.jar", "Run bazel shutdown first, or use bazel --batch."},
    {"Bloop", "bloop", "bloop.BloopServer", "Run bloop exit first."},
});

/// An idle daemon stays well under this.
constexpr double kNoticedSeconds = 0.2;
constexpr size_t kMostPidsListed = 8;

std::string list_of(const std::vector<uint32_t>& pids) {
  std::string list = pids.size() == 1 ? "JVM " : "JVMs ";
  for (size_t i = 0; i < std::min(pids.size(), kMostPidsListed); ++i)
    list += fmt::format("{}{}", i == 0 ? "" : ", ", pids[i]);
  return pids.size() > kMostPidsListed ? fmt::format("{} and {} more", list, pids.size() - kMostPidsListed) : list;
}

}  // namespace

void JvmWatch::on_record(Bytes record) {
  const uint32_t type = perfdata::header_of(record).type;
  if (type == PERF_RECORD_MMAP2) {
    const perfdata::Mmap mapping = perfdata::decode_mmap(record).value();
    if (base_name(mapping.path) == "libjvm.so") launchers_.insert(mapping.pid);
    if (jitdump::pid_of_dump_path(mapping.path)) with_dump_.insert(mapping.pid);
    // Its code cache. `java -fullversion` loads the library but starts no VM.
    if (symbols::is_anonymous(mapping.path) && launchers_.erase(mapping.pid) != 0) jvms_.insert(mapping.pid);
  } else if (type == PERF_RECORD_COMM) {
    const perfdata::Comm comm = perfdata::decode_comm(record).value();
    if (!comm.exec) return;
    processes_.insert(comm.pid);
    find_daemons(comm.name);
  } else if (type == PERF_RECORD_EXIT) {
    const perfdata::Task task = perfdata::decode_task(record).value();
    if (task.tid == task.pid) processes_.erase(task.pid);
  }
}

CpuTime JvmWatch::cpu_time_so_far() const {
  CpuTime sum;
  for (const uint32_t pid : processes_) sum = sum + cpu_time_of(pid).value_or(CpuTime());
  return sum;
}

// Other processes are looked at only when a build tool's client runs.
void JvmWatch::find_daemons(std::string_view client) {
  for (const BuildTool& tool : kBuildTools) {
    if (!client.starts_with(tool.client_prefix) || !clients_.emplace(tool.name).second) continue;
    for (const uint32_t pid : running_processes()) {
      if (read_proc_file(pid, "cmdline").find(tool.daemon_argument) == std::string::npos) continue;
      daemons_[pid] = {
          .remedy = tool.remedy, .tool = tool.name, .cpu_ns = cpu_time_of(pid).value_or(CpuTime()).total_ns()};
    }
  }
}

bool JvmWatch::add_notes(const AgentHub& agents, bool command_ended, std::vector<std::string>& notes) const {
  std::vector<uint32_t> without_agent;
  std::vector<uint32_t> still_running;
  for (const uint32_t pid : jvms_) {
    if (expects_agents_ && !agents.has_served(pid) && !with_dump_.contains(pid)) without_agent.push_back(pid);
    if (command_ended && cpu_time_of(pid)) still_running.push_back(pid);
  }
  if (!without_agent.empty()) {
    notes.push_back(list_of(without_agent) +
                    " ran without the agent and was read from outside, so its inlined methods are coarser. A JVM that "
                    "writes a CDS archive "
                    "or AOT cache refuses agents. Any other needs the java launcher and the variables LD_PRELOAD and "
                    "JITPROF_CHANNEL, or the option -agentpath:PATH/libprofjvmti.so.");
  }
  if (!still_running.empty()) {
    notes.push_back(list_of(still_running) +
                    " outlived the command. Recording ended with the command, and so did the agent.");
  }
  bool has_unrecorded_work = false;
  for (const auto& [pid, daemon] : daemons_) {
    const uint64_t cpu_ns = std::max(cpu_time_of(pid).value_or(CpuTime()).total_ns(), daemon.cpu_ns);
    const double seconds = static_cast<double>(cpu_ns - daemon.cpu_ns) / kNsPerSecond;
    if (jvms_.contains(pid) || seconds < kNoticedSeconds) continue;
    has_unrecorded_work = true;
    notes.push_back(
        fmt::format("A {} daemon that was already running (pid {}) did {:.1f} s of work that is not recorded. {}",
                    daemon.tool, pid, seconds, daemon.remedy));
  }
  return has_unrecorded_work;
}

}  // namespace jitprof::recorder
