// Real JVMs, read from outside and judged by what the agent and the JVM itself say.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "hotspot/java_threads.h"
#include "hotspot/method_reader.h"
#include "hotspot/scope_reader.h"
#include "hotspot/stub_names.h"
#include "hotspot/vm_counters.h"
#include "hotspot/vm_flags.h"
#include "jitdump/dump_reader.h"
#include "jitdump/java_names.h"
#include "jitdump/side_reader.h"
#include "tests/hotspot/watched_jvm.h"
#include "tests/support/skip.h"

namespace jitprof::test {
namespace {

using hotspot::Blob;
using hotspot::CompiledScopes;

/// What the agent wrote in the folder "d".
struct Reported {
  explicit Reported(const Scratch& scratch)
      : side_bytes(scratch.output_of("cat d/*.side")),
        dump_bytes(scratch.output_of("cat d/*.dump")),
        side(jitdump::parse_side_file(bytes_of(side_bytes), "side")),
        dump(jitdump::parse_dump(bytes_of(dump_bytes), "dump")) {}

  template <typename Visitor>
  void for_each_code(Visitor visit) const {
    std::map<uint64_t, const jitdump::LoadedCode*> loads;
    for (const jitdump::LoadedCode& load : dump.loads) loads[load.index] = &load;
    for (const jitdump::DescribedCode& code : side.code) {
      if (loads.contains(code.index)) visit(*loads[code.index], code);
    }
  }

  std::string side_bytes;
  std::string dump_bytes;
  jitdump::SideFile side;
  jitdump::Dump dump;
};

std::string name_of(const hotspot::Jvm& jvm, uint64_t method) {
  const hotspot::MethodFacts facts = hotspot::read_method(jvm, method).value().facts;
  PodVector<char> name;
  jitdump::append_frame_name(name, facts.class_name, facts.name);
  return std::string(name.data(), name.size()) + facts.signature;
}

/// Returns how many nmethods of C1 and C2 are called coarse, and how many there are.
std::pair<int, int> check_scopes(const hotspot::Jvm& jvm, const Reported& reported) {
  int coarse = 0;
  int compiled = 0;
  std::set<int> tiers;
  reported.for_each_code([&](const jitdump::LoadedCode& load, const jitdump::DescribedCode& code) {
    const std::optional<Blob> blob = jvm.read_blob(load.address);
    if (code.method == jitdump::kNone || !blob || blob->compile_id != code.compile_id) return;
    const CompiledScopes read = hotspot::read_scopes(jvm, *blob).value();
    const jitdump::ScopeTable expected = reported.side.scopes_of(code).value();
    const auto same_scope = [&](const hotspot::CompiledScope& ours, const jitdump::Scope& theirs) {
      const jitdump::Method& method = reported.side.methods[theirs.method];
      return ours.caller == theirs.caller && ours.bci == theirs.bci &&
             name_of(jvm, ours.method) == std::string(method.name).append(method.signature);
    };
    const auto same_range = [](hotspot::CompiledRange ours, jitdump::ScopeRange theirs) {
      return ours.end == theirs.end && ours.scope == theirs.scope;
    };
    INFO(load.name);
    REQUIRE(std::ranges::equal(read.scopes, expected.scopes, same_scope));
    REQUIRE(std::ranges::equal(read.ranges, expected.ranges, same_range));
    REQUIRE(read.tier == code.tier);
    REQUIRE(read.is_osr == ((code.flags & jitdump::kOnStackReplacement) != 0));
    tiers.insert(read.tier);
    compiled += code.kind == jitdump::CodeKind::kCompiled;
    coarse += read.is_coarse;
  });
  CHECK(compiled > 100);
  CHECK(std::ranges::includes(tiers, std::array{0, 3, 4}));
  return {coarse, compiled};
}

void check_stubs(const WatchedJvm& watched, const Reported& reported) {
  std::set<std::string> names;
  reported.for_each_code([&](const jitdump::LoadedCode& load, const jitdump::DescribedCode& code) {
    // Only the blob that holds these has a name in the VM.
    if (code.kind != jitdump::CodeKind::kStub || load.name.ends_with("table stub")) return;
    const std::optional<Blob> blob = watched.jvm->read_blob(load.address);
    REQUIRE_MESSAGE(blob.has_value(), load.name);
    const auto stubs = hotspot::read_stubs(*watched.jvm, *blob, watched.stub_list);
    const auto stub = std::ranges::find_if(stubs.rbegin(), stubs.rend(), [&](const hotspot::NamedStub& candidate) {
      return candidate.start <= load.address && load.address + load.code.size() <= candidate.end;
    });
    REQUIRE_MESSAGE((stub != stubs.rend() && stub->name == load.name), load.name);
    names.insert(stub->name);
    if (load.name != "call_stub") return;
    const hotspot::NamedStub unlisted = hotspot::read_stubs(*watched.jvm, *blob, 0).at(1);
    CHECK(unlisted.name == "call_stub");
    CHECK(unlisted.start == stub->start);
    CHECK(unlisted.end <= stub->end);
  });
  // Some names end in the instruction set that they use.
  for (const std::string name : {"call_stub", "jbyte_disjoint_arraycopy", "Interpreter", "I2C/C2I adapters"})
    CHECK_MESSAGE(std::ranges::any_of(names, [&](const std::string& found) { return found.starts_with(name); }), name);
}

TEST_CASE("scopes and stub names are those that the agent hears") {
  for (const Jdk& jdk : jdks()) {
    for (const bool is_fine : {true, false}) {
      INFO("JDK ", jdk.version, ", fine: ", is_fine);
      WatchedJvm watched(jdk,
                         fmt::format("-Xbatch -XX:{}DebugNonSafepoints -agentpath:$AGENT=dir=d", is_fine ? '+' : '-'));
      watched.run("compile");
      // Events come in order, but late.
      watched.scratch.output_of("until grep -qa lastCompiled d/*.dump; do sleep 0.02; done");
      const Reported reported(watched.scratch);
      watched.memory->refresh();
      const auto [coarse, compiled] = check_scopes(*watched.jvm, reported);
      CHECK((is_fine ? coarse * 10 < compiled : coarse == compiled));
      if (is_fine) check_stubs(watched, reported);
    }
  }
}

TEST_CASE("a flag has its value, and says whether it was set") {
  for (const Jdk& jdk : jdks()) {
    INFO("JDK ", jdk.version);
    WatchedJvm watched(jdk, "-Xrs -XX:-DebugNonSafepoints");
    const auto state_of = [&](std::string_view name) -> std::string {
      const hotspot::VmFlag flag = hotspot::find_flag(*watched.memory, watched.jvm->layout(), name);
      if (flag.address == 0) return "absent";
      return fmt::format("{}{}", watched.memory->value<uint8_t>(flag.address), flag.is_default ? " by default" : "");
    };
    CHECK(state_of("ReduceSignalUsage") == "1");
    CHECK(state_of("DebugNonSafepoints") == "0");
    CHECK(state_of("DisableAttachMechanism") == "0 by default");
    CHECK(state_of("EnableDynamicAgentLoading") == (jdk.version == 8 ? "absent" : "1 by default"));
    CHECK(state_of("DisableAttach") == "absent");
  }
}

/// Those that this build of the JDK has.
std::vector<std::string> collectors_of(const Jdk& jdk) {
  std::vector<std::string> collectors = {"-XX:+UseSerialGC", "-XX:+UseParallelGC -XX:-UseCompressedOops",
                                         "-XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent"};
  if (jdk.version < 14) collectors.emplace_back("-XX:+UseConcMarkSweepGC -XX:+ExplicitGCInvokesConcurrent");
  // JDK 11's ZGC unloads nothing.
  if (jdk.version >= 15) collectors.emplace_back("-XX:+UseZGC");
  if (jdk.version == 21) collectors.emplace_back("-XX:+UseZGC -XX:+ZGenerational");
  if (jdk.version >= 25) collectors.emplace_back("-XX:+UseG1GC -XX:+UseCompactObjectHeaders");
  if (Scratch().run(jdk.tool("java") + " -XX:+UseShenandoahGC -version").status == 0)
    collectors.emplace_back("-XX:+UseShenandoahGC");
  return collectors;
}

void check_freeing_counter(WatchedJvm& watched, bool ignores_garbage) {
  const hotspot::FreeingCounter counter(*watched.jvm);
  const auto count = [&] {
    watched.memory->refresh();
    return counter.read(*watched.memory);
  };
  const uint64_t at_start = count();
  watched.run("garbage 20");
  if (ignores_garbage) CHECK(count() == at_start);

  const uint64_t unloaded_at = watched.jvm->find_unloaded_class_counter();
  const uint64_t before = count();
  const uint64_t unloaded_before = watched.memory->value(unloaded_at);
  bool has_unloaded = false;
  for (int attempt = 0; attempt < 5 && !has_unloaded; ++attempt) {
    watched.start("unload");
    for (bool is_done = false; !is_done; usleep(100)) {
      is_done = watched.is_done();
      watched.memory->refresh();
      has_unloaded = watched.memory->value(unloaded_at) != unloaded_before;
      if (has_unloaded) REQUIRE(count() != before);
    }
  }
  CHECK(has_unloaded);
}

/// Returns how many of the threads of Watched have a name. A wrong name fails the test.
int count_named_threads(hotspot::JavaThreads& threads, const std::set<uint32_t>& ours) {
  int count = 0;
  for (const hotspot::JavaThread& thread : threads.read([&](uint32_t tid) { return ours.contains(tid); })) {
    if (thread.name.empty()) continue;
    const std::string tid = std::to_string(thread.tid);
    REQUIRE_MESSAGE((thread.name == "a-name-longer-than-the-kernel-keeps-" + tid || thread.name == "grüße-" + tid ||
                     thread.name == "线𝒜-" + tid),
                    thread.name);
    ++count;
  }
  return count;
}

void check_thread_names(WatchedJvm& watched, bool may_hide_names) {
  constexpr int kCount = 30;
  hotspot::JavaThreads threads(*watched.jvm);
  const auto others = threads.read([](uint32_t) { return false; });
  watched.run(fmt::format("threads {}", kCount));
  std::set<uint32_t> ours;
  for (const hotspot::JavaThread& thread : threads.read([](uint32_t) { return true; })) {
    if (thread.name.ends_with(fmt::format("-{}", thread.tid)) &&
        std::ranges::count(others, thread.tid, &hotspot::JavaThread::tid) == 0)
      ours.insert(thread.tid);
  }
  CHECK(count_named_threads(threads, ours) == kCount);
  watched.start("move 3");
  while (!watched.is_done()) count_named_threads(threads, ours);
  if (!may_hide_names) CHECK(count_named_threads(threads, ours) == kCount);
}

TEST_CASE("under each collector, threads have their whole names and the counter moves before classes go") {
  for (const Jdk& jdk : jdks()) {
    for (const std::string& collector : collectors_of(jdk)) {
      INFO("JDK ", jdk.version, " ", collector);
      const bool is_z = contains(collector, "UseZGC");
      const bool is_concurrent = is_z || contains(collector, "Shenandoah");
      // ZGC's first cycle, which hides names, starts when a tenth of the heap is used.
      const char* concurrent_heap = is_z ? "-Xms128m -Xmx1g " : "-Xms128m -Xmx128m ";
      WatchedJvm watched(
          jdk, (is_concurrent ? concurrent_heap : "-Xms64m -Xmx64m -Xmn8m -XX:MaxTenuringThreshold=0 ") + collector);
      check_thread_names(watched, is_z);
      check_freeing_counter(watched, !is_concurrent && !(jdk.version == 8 && contains(collector, "G1")));
    }
  }
}

TEST_CASE("without perf counters, every collection counts") {
  for (const Jdk& jdk : jdks()) {
    WatchedJvm watched(jdk, "-XX:-UsePerfData");
    const hotspot::FreeingCounter counter(*watched.jvm);
    const uint64_t before = counter.read(*watched.memory);
    watched.run("unload");
    CHECK(counter.read(*watched.memory) > before);
  }
}

}  // namespace
}  // namespace jitprof::test
