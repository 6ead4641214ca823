#include <fmt/core.h>

#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/symbols/fake_jvm.h"

namespace jitprof::test {
namespace {

constexpr uint32_t kPid = FakeJvm::kPid;
constexpr const char* kView = "jitprof report --jit --percent-limit 0 | sed -E 's/ +/ /g; s/^ //'";

TEST_CASE("the JIT view tells tiers, superseded code and unloaded code apart") {
  FakeJvm jvm;
  const uint32_t hash = jvm.method("hash");
  jvm.compile(20, 0, hash, 3);
  jvm.compile(21, 1, hash, 4);
  jvm.compile(22, 2, hash, 4);
  jvm.compile(23, 3, jvm.method("walk"), 4, hash);
  // The same name in another class loader supersedes nothing.
  jvm.compile(24, 4, jvm.method("walk"), 4);
  jvm.code.add_unload({.time = 50, .address = FakeJvm::kCodeCache});
  for (const uint64_t address : {FakeJvm::in(0), FakeJvm::in(2), FakeJvm::in_second_half(3), FakeJvm::in(4)}) {
    jvm.recording.sample(30, kPid, {address});
  }
  jvm.write();
  CHECK(contains(jvm.scratch.output_of(kView),
                 "75.00% - 25.00% 50.00% 3 2 1 app.Main.hash\n"
                 "# lost its C2 code once; tiers: 3 4 4\n"
                 "# 25.00% inlined in app.Main.walk\n"
                 "25.00% - - 25.00% 2 0 0 app.Main.walk\n"));
  CHECK_FALSE(contains(jvm.scratch.output_of("jitprof report --jit --symbols '*.walk'"), "hash"));
  CHECK(contains(jvm.scratch.output_of(std::string("rm perf.data.jit/*.side; ") + kView), " ? ? ? app.Main.hash"));
}

TEST_CASE("the JIT view splits the time by thread") {
  FakeJvm jvm;
  jvm.compile(20, 0, jvm.method("run"));
  uint32_t tid = kPid;
  for (const char* name : {"main", "GC Thread#0", "ZWorkerOld#1", "C2 CompilerThre", "VM Thread"}) {
    jvm.recording.comm(20, {.pid = kPid, .tid = ++tid, .name = name});
    jvm.recording.sample({.ip = FakeJvm::in(0), .pid = kPid, .tid = tid, .time = 30, .period = 1});
  }
  jvm.write();
  CHECK(contains(jvm.scratch.output_of(kView),
                 "# 20.00% application\n# 40.00% GC\n# 20.00% compiler\n# 20.00% other VM work\n# 0.00% kernel\n"));
}

TEST_CASE("the JIT view agrees with PrintCompilation, and finds the VM's threads, on every JDK") {
  for (const Jdk& jdk : jdks()) {
    const Scratch scratch;
    scratch.output_of("jitprof record -F 4000 -e cpu-clock:u -- " + jdk.java() +
                      "-Xbatch -XX:+PrintCompilation -XX:CompileCommand=dontinline,Deopts::step Deopts > log");
    const std::string view = scratch.output_of(kView);
    INFO(jdk.version, view);
    const std::string tiers =
        scratch.output_of("grep 'Deopts::step (' log | grep -v ' made ' | awk '{ printf \" %s\", $4 }'");
    const int invalidated = std::stoi(scratch.output_of("grep -c 'Deopts::step .*made not entrant' log"));
    CHECK(contains(view, fmt::format(" {} {} ", tiers.size() / 2, invalidated)));
    CHECK(contains(view, fmt::format(" Deopts.step\n# lost its C2 code 2 times; tiers:{}\n", tiers)));
    CHECK_FALSE(contains(view, "# 0.00% GC"));
    CHECK_FALSE(contains(view, "# 0.00% compiler"));
  }
}

}  // namespace
}  // namespace jitprof::test
