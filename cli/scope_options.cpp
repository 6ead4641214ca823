#include "cli/scope_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "recorder/process/jvm_list.h"
#include "recorder/process/proc_files.h"

namespace jitprof::cli {
namespace {

std::vector<std::string_view> items_of(const std::vector<std::string>& lists, std::string_view option) {
  std::vector<std::string_view> items;
  for (const std::string& list : lists) std::ranges::copy(split(list, ", \n"), std::back_inserter(items));
  // As from -p "$(pgrep java)" with no match. It must not come to mean the command, or everything.
  if (items.empty() && !lists.empty()) throw Error(fmt::format("{} has an empty list", option), "Give it a value.");
  return items;
}

bool exists(uint32_t task) { return access(fmt::format("/proc/{}", task).c_str(), F_OK) == 0; }

uint32_t process_of(std::string_view item) {
  const std::optional<uint32_t> pid = recorder::parse_id(item);
  if (!pid) return recorder::find_jvm(std::string(item));
  if (!exists(*pid)) throw Error(fmt::format("there is no process {}", *pid), "See the running JVMs with: jitprof ps");
  return *pid;
}

uint32_t thread_of(std::string_view item) {
  const std::optional<uint32_t> tid = recorder::parse_id(item);
  if (!tid || !exists(*tid)) {
    throw Error(fmt::format("there is no thread {}", item), "See a process's threads with: ps -T -p PID");
  }
  return *tid;
}

std::vector<int> cpus_of(const std::vector<std::string>& lists) {
  std::vector<int> cpus;
  for (const std::string_view item : items_of(lists, "-C")) {
    const std::vector<int> online = recorder::online_cpus();
    for (const int cpu : recorder::parse_cpu_list(item)) {
      if (std::ranges::count(online, cpu) == 0) {
        throw Error(fmt::format("CPU {} is not online", cpu), "See those that are in /sys/devices/system/cpu/online.");
      }
      if (std::ranges::count(cpus, cpu) == 0) cpus.push_back(cpu);
    }
  }
  return cpus;
}

}  // namespace

std::vector<Option> ScopeOptions::options() {
  return {
      {"-p,--pid", &pids_, "PID,...", "Running processes, each by its id or its main class, with all that they start"},
      {"-t,--tid", &tids_, "TID,...", "Running threads"},
      {"-a,--all-cpus", &all_cpus_, "", "The whole machine"},
      {"-C,--cpu", &cpus_, "CPUS", "All that runs on these CPUs, such as 0,2-3"},
      {"-G,--cgroup", &cgroups_, "NAME,...", "All that runs in a cgroup; with several, one for each event in turn"},
  };
}

recorder::Scope ScopeOptions::scope() const {
  if (int{!pids_.empty()} + int{!tids_.empty()} + int{all_cpus_ || !cpus_.empty() || !cgroups_.empty()} > 1) {
    throw Error("the options choose what to watch in two ways", "Give -p, or -t, or any of -a, -C and -G.");
  }
  recorder::Scope scope{.all_cpus = all_cpus_, .cpus = cpus_of(cpus_)};
  for (const std::string_view item : items_of(pids_, "-p")) scope.pids.push_back(process_of(item));
  for (const std::string_view item : items_of(tids_, "-t")) scope.tids.push_back(thread_of(item));
  for (const std::string& list : cgroups_) {
    if (list.empty()) throw Error("-G has an empty list", "Give it a value.");
    scope.cgroups.emplace_back();
    for (const char letter : list) letter == ',' ? scope.cgroups.push_back("") : scope.cgroups.back().push_back(letter);
  }
  return scope;
}

}  // namespace jitprof::cli
