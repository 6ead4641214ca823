// Events on what is already running.

#include <fmt/core.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "base/clock.h"
#include "recorder/events/kernel_events.h"
#include "tests/support/shell.h"
#include "tests/support/skip.h"

namespace jitprof::recorder {
namespace {

using namespace test;

constexpr int kIdleThreads = 5000;
constexpr int kWorkersOfSpawner = 300;
constexpr int kFaults = 40;

/// Reading it blocks until the test lets the threads go.
int gate = -1;

void start_thread(void* (*work)(void*)) {
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 256 << 10);
  if (pthread_t thread = 0; pthread_create(&thread, &attr, work, nullptr) != 0) _exit(1);
}

void* idle(void*) {
  char byte = 0;
  return read(gate, &byte, 1) == 0 ? nullptr : &gate;
}

void* take_faults(void*) {
  idle(nullptr);
  const size_t page = sysconf(_SC_PAGESIZE);
  for (int i = 0; i < kFaults; ++i) {
    auto* memory = static_cast<volatile char*>(mmap(nullptr, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    *memory = 1;
    munmap(const_cast<char*>(memory), page);
  }
  return nullptr;
}

void* spawn(void*) {
  for (int i = 0; i < kWorkersOfSpawner; ++i) {
    start_thread(take_faults);
    usleep(500);
  }
  return nullptr;
}

/// A child whose first and last threads keep starting workers. The first, which owns the rings, then ends.
struct ManyThreads {
  ManyThreads() {
    std::array<int, 2> go{};
    std::array<int, 2> ready{};
    REQUIRE((pipe(go.data()) == 0 && pipe(ready.data()) == 0));
    std::fflush(nullptr);
    pid = fork();
    if (pid == 0) {
      gate = go[0];
      close(go[1]);
      for (int i = 0; i < kIdleThreads; ++i) start_thread(idle);
      start_thread(spawn);
      close(ready[1]);
      spawn(nullptr);
      syscall(SYS_exit, 0);
    }
    release = Descriptor(go[1]);
    for (const int end : {go[0], ready[1]}) close(end);
    char byte = 0;
    REQUIRE(read(Descriptor(ready[0]).get(), &byte, 1) == 0);
  }
  ~ManyThreads() {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }

  pid_t pid = 0;
  Descriptor release;
};

struct SamplesByThread : Stage {
  std::map<uint64_t, std::map<uint32_t, int>> samples;  ///< by instruction and thread
  void on_sample(uint32_t, const perfdata::Sample& sample) override { ++samples[sample.ip][sample.tid]; }
  void on_record(Bytes record) override { CHECK(perfdata::header_of(record).type != PERF_RECORD_LOST); }
};

TEST_CASE("threads that start while a process's events are opened are sampled exactly once") {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  SKIP_UNLESS(files.rlim_max > (kIdleThreads + 1000) * online_cpus().size(), "needs a higher ulimit -n");
  ManyThreads child;
  KernelEvents events(parse_events("page-faults:u"), {.period = 1, .call_graph = CallGraph::kNone},
                      {.pids = {static_cast<uint32_t>(child.pid)}}, -1);
  events.start();
  child.release = Descriptor();
  SamplesByThread stage;
  std::vector<Source*> sources;
  events.add_sources(sources);
  while (!events.has_ended()) {
    std::vector<pollfd> waited;
    events.add_descriptors(waited);
    REQUIRE(poll(waited.data(), waited.size(), 60'000) > 0);
    events.after_poll(waited);
    merge_by_time(sources, now_ns(), stage);
  }
  // Threads take other faults too, and many under a sanitizer, but only the workers' store has that many in each.
  const auto is_worker = [](const auto& thread) { return thread.second >= kFaults && thread.second < kFaults * 3 / 2; };
  ptrdiff_t workers = 0;
  for (const auto& [ip, threads] : stage.samples)
    workers = std::max(workers, std::ranges::count_if(threads, is_worker));
  CHECK(workers == 2 * kWorkersOfSpawner);
}

TEST_CASE("too many threads for the limit of open files are refused with the limit that is needed") {
  const ManyThreads child;
  const Result result = Scratch().run(fmt::format("ulimit -n 1024; jitprof stat -e task-clock -p {} true", child.pid));
  CHECK(result.status == 125);
  const size_t advice = result.err.find("ulimit -n ");
  REQUIRE_MESSAGE(advice != std::string::npos, result.err);
  CHECK(std::stoi(result.err.substr(advice + 10)) > kIdleThreads);
}

TEST_CASE("a scope that makes no sense is refused before the command runs") {
  const Scratch scratch;
  const std::pair<const char*, const char*> cases[] = {{"-p 2147483000", "no process 2147483000"},
                                                       {"-t x", "no thread x"},
                                                       {"-p ''", "empty list"},
                                                       {"-C 3-1", "no range"},
                                                       {"-C 60000", "not online"},
                                                       {"-a -p $$", "two ways"},
                                                       {"-G no/such/group", "cgroup"},
                                                       {"-e cs -G a,b", "more cgroups"}};
  for (const auto& [options, words] : cases) {
    const Result result = scratch.run(fmt::format("jitprof stat {} -- touch ran", options));
    CHECK_MESSAGE((result.status == 125 && contains(result.err, words)), options, ": ", result.err);
  }
  CHECK(scratch.output_of("ls") == "home\n");
}

TEST_CASE("-C counts on its CPUs, and -G in its cgroup") {
  const Scratch scratch;
  SKIP_UNLESS(geteuid() == 0, "needs root");
  const std::string one_cpu = fmt::format("jitprof stat -x, -e cpu-clock -C {} sleep 0.1 2>&1", online_cpus().back());
  CHECK(std::stod(scratch.output_of(one_cpu + " | cut -d, -f6")) == doctest::Approx(1).epsilon(0.3));

  const std::string group = fmt::format("jitprof-test-{}", getpid());
  const Result result = scratch.run(fmt::format(
      R"(root=$(findmnt -fnt cgroup2 -o TARGET) && cd $root && ! grep -q perf_event /proc/mounts &&
           mkdir {0} {0}/{{a,b}} || exit 77
         jitprof stat -x, -e page-faults,page-faults -G {0}/a,{0}/b -- sh -c 'echo $$ >{0}/a/cgroup.procs; exec sleep 0.01'
         rmdir {0}/{{a,b}} {0})",
      group));
  SKIP_UNLESS(result.status != 77, "needs to make a cgroup of version 2");
  INFO(result.err);
  CHECK(std::stoi(result.err) > 10);
  CHECK(contains(result.err, fmt::format("<not counted>,,page-faults,{}/b", group)));
}

}  // namespace
}  // namespace jitprof::recorder
