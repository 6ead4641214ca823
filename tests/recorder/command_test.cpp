// A command that succeeds without record succeeds with it.

#include <fmt/core.h>

#include <algorithm>

#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

std::string recorded(const std::string& script) { return "jitprof record -q -- bash -c " + quote(script); }

void check_hot_is_named(const Scratch& scratch) {
  CHECK(samples_in(exported_stacks(scratch), "Hot.") >= kFewestHotSamples);
}

TEST_CASE("the command keeps its streams, descriptors, signals, limits and exit status") {
  const Scratch scratch;
  const Result result = scratch.run("echo in | " + recorded("cat; echo error >&2; exit 42"));
  CHECK(result.status == 42);
  CHECK(result.out == "in\n");
  CHECK(result.err == "error\n");
  CHECK(scratch.run(recorded("kill -TERM $$")).status == 143);
  CHECK(scratch.run("jitprof record -- sh -c 'exit 3' <&- >&- 2>&-").status == 3);
  CHECK(scratch.run("jitprof report").status == 0);

  const std::string setup = "ulimit -Sn 100; trap '' USR1 CHLD; exec ";
  for (const std::string look :
       {"grep -E '^Sig(Blk|Ign)' /proc/self/status", "ls /proc/self/fd", "sh -c 'ulimit -n'"}) {
    CHECK(scratch.output_of(fmt::format("{} jitprof record -- {}", setup, look)) == scratch.output_of(setup + look));
  }
}

TEST_CASE("a command that cannot start gets a shell's status") {
  const Scratch scratch;
  const Result missing = scratch.run("jitprof record -- no-such-program");
  CHECK(missing.status == 127);
  CHECK(contains(missing.err, "cannot start no-such-program"));
  CHECK(contains(missing.err, "PATH"));
  CHECK(scratch.run("touch text; jitprof record -- ./text").status == 126);
}

TEST_CASE("scripts that parse java -version see no difference") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const std::string script =
        fmt::format("{0} -version 2>&1 | head -1; {0} -version 2>&1; {0} -fullversion 2>&1", jdk.tool("java"));
    const Result result = scratch.run(recorded(script));
    CHECK(result.out == scratch.output_of(script));
    CHECK(result.err == "");
  }
}

TEST_CASE("a JVM that a JVM forks gets the agent") {
  for (const Jdk& jdk : jdks()) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const Result result = scratch.run("jitprof record -q -- sh -c " + quote(jdk.java() + "Forker 2>&1"));
    CHECK(result.out == "done\n");
    CHECK_FALSE(contains(result.err, "agent"));
    CHECK(scratch.output_of("ls perf.data.jit/*.dump | wc -l") == "2\n");
    check_hot_is_named(scratch);
  }
}

TEST_CASE("a tool such as javac gets the agent") {
  for (const Jdk* jdk : {&jdks().front(), &*std::ranges::min_element(jdks(), {}, &Jdk::version)}) {
    CAPTURE(jdk->version);
    const Scratch scratch;
    scratch.write("files", quote(source_path("tests/java/Hot.java")));
    const Result result = scratch.run("jitprof record -q -- " + jdk->tool("javac") + " -d . @files && ls *.class");
    CHECK(result.out + result.err == "Hot.class\n");
    CHECK(samples_in(exported_stacks(scratch), "java.") > 0);
  }
}

TEST_CASE("JAVA_TOOL_OPTIONS and LD_PRELOAD keep what they held") {
  const Scratch scratch;
  const Result result =
      scratch.run("JAVA_TOOL_OPTIONS=-Dkept=yes LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 " +
                  recorded("echo ${LD_PRELOAD%%:*}; " + jdks().front().java() + "Hot"));
  CHECK(result.out == "libm.so.6\ndone\n");
  CHECK(result.err == "Picked up JAVA_TOOL_OPTIONS: -Dkept=yes\n");
  check_hot_is_named(scratch);
}

TEST_CASE("a JVM that writes an archive runs without the agent, wherever the option stands") {
  SKIP_UNLESS(newest_jdk().version >= 13, "needs a JDK with dynamic CDS archives");
  const Scratch scratch;
  const std::string option = "-XX:ArchiveClassesAtExit=a.jsa";
  scratch.write("options", option + "\r\n");
  scratch.write("with space", option);
  scratch.write("flags", "ArchiveClassesAtExit=a.jsa\n");
  const std::string java = newest_jdk().tool("java");
  const std::string ways[] = {
      java + " " + option,
      java + " @options",
      java + " -XX:VMOptionsFile=options",
      java + " -XX:Flags=flags",
      java + " -XX:Flags=<(cat flags)",
      "JDK_JAVA_OPTIONS=" + option + " " + java,
      "JDK_JAVA_OPTIONS=@options " + java,
      "JAVA_TOOL_OPTIONS='-Da=b \"" + option + "\"' " + java,
      "JAVA_TOOL_OPTIONS=\"-XX:VMOptionsFile='with space'\" " + java,
      "_JAVA_OPTIONS=" + option + " " + java,
      newest_jdk().tool("jar") + " -J" + option,
  };
  for (const std::string& way : ways) {
    const Result result = scratch.run("rm -f a.jsa; " + recorded(way + " --version") + " && [ -s a.jsa ]");
    INFO(way, "\n", result.out, result.err);
    CHECK(result.status == 0);
    CHECK(contains(result.err, "ran without the agent"));
  }
}

TEST_CASE("so does one with any other spelling, and one that reads an archive gets the agent") {
  SKIP_UNLESS(newest_jdk().version >= 25, "needs a JDK with AOT caches");
  const Scratch scratch;
  const auto run = [&](const std::string& options) {
    const Result result = scratch.run(
        fmt::format("jitprof record -q -- {} -XX:+UseSerialGC {} --version", newest_jdk().tool("java"), options));
    CHECK_MESSAGE(result.status == 0, options, "\n", result.out, result.err);
    return result.err;
  };
  scratch.write("classes", "java/lang/Object\n");
  for (const char* options : {"-Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile=static.jsa",
                              "-XX:+AutoCreateSharedArchive -XX:SharedArchiveFile=auto.jsa",
                              "-XX:+RecordDynamicDumpInfo", "-XX:AOTCacheOutput=app.aot"}) {
    CHECK(contains(run(options), "ran without the agent"));
  }
  CHECK(run("-Xshare:on -XX:SharedArchiveFile=auto.jsa") == "");
  CHECK(run("-XX:AOTMode=on -XX:AOTCache=app.aot") == "");
}

TEST_CASE("jitprof finds its agent in a folder with a space, and does without where it cannot") {
  const Scratch scratch;
  const auto record_from = [&](const std::string& folder, const std::string& libraries) {
    return scratch.run(
        fmt::format("mkdir {0} && (cd {1} && cp jitprof {2} \"$OLDPWD\"/{0}) && ./{0}/jitprof record -q -- {3} Hot",
                    quote(folder), quote(build_path(".")), libraries, jdks().front().java()));
  };
  const Result spaced = record_from("a b", "libprof*.so");
  CHECK(spaced.out + spaced.err == "done\n");
  check_hot_is_named(scratch);
  for (const Result& result :
       {record_from("a:b", "libprof*.so"), record_from("alone", ""), record_from("hook", "libproflaunch.so")}) {
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK(result.out == "done\n");
    CHECK(contains(result.err, "without the agent"));
  }
}

TEST_CASE("a JVM that outlives the command is listed, and its agent stops") {
  const Scratch scratch;
  const Result result = scratch.run(
      recorded(jdks().front().java() + "-Xbatch Stages >out & echo $! >pid\n" + await("[ -e ready ]")) + "\n" +
      await("! grep -qs 'jitprof agent' /proc/$(<pid)/task/*/comm") + "cksum perf.data.jit/jit-* >before; touch go\n" +
      await("[ -s out ]") + "sleep 0.1; cksum perf.data.jit/jit-* | cmp - before");
  CHECK(result.status == 0);
  CHECK(contains(result.err, fmt::format("JVM {} outlived the command", std::stoi(scratch.read("pid")))));
  CHECK(scratch.read("out") == "done\n");
  CHECK(samples_in(exported_stacks(scratch), "Hot.") > 0);
}

TEST_CASE("a JVM that a script becomes by exec has its interpreted frames named") {
  const Scratch scratch;
  // The shell's deep stack is cut, so its marker takes this pid's first dump of frames.
  scratch.write("start",
                "deep() { if (($1)); then deep $(($1 - 1)); else for ((i = 0; i < 50000; i++)); do :; done; fi; }\n"
                "deep 400; exec " +
                    newest_jdk().java() + "-Xint Spin 100");
  scratch.output_of("jitprof record -- bash start; test -d perf.data.jit/frames2; jitprof inject -j -o injected");
  for (const char* recording : {"perf.data", "injected"}) {
    CHECK(samples_in(exported_stacks(scratch, recording), "Spin.work") > 0);
  }
}

TEST_CASE("work that a build tool's daemon did is pointed out, with the remedy") {
  SKIP_UNLESS(has_namespaces(), "needs a pid namespace");
  const Scratch scratch;
  // The daemon works until it has used 0.6 s.
  scratch.write("daemon",
                "read <request; until (($(cut -d' ' -f14 /proc/$$/stat) >= 60)); do "
                "for ((i = 0; i < 9999; i++)); do :; done; done; echo >reply; read <request");
  scratch.write("gradlew", "#!/bin/bash\n[ $1 = idle ] || { echo >request; read <reply; }");
  const Result result = scratch.run(in_namespaces(
      "mkfifo request reply; chmod +x gradlew; bash daemon org.gradle.launcher.daemon.bootstrap.GradleDaemon &\n" +
      await("grep -qsxz daemon /proc/$!/cmdline") +
      "jitprof record -q -o idle -- ./gradlew idle 2>idle.err; jitprof record -q -- ./gradlew build"));
  CHECK(scratch.read("idle.err") == "");
  CHECK(contains(result.err, "A Gradle daemon that was already running"));
  CHECK(contains(result.err, "--no-daemon"));
  CHECK(contains(scratch.output_of("jitprof report"), "Gradle daemon"));
}

}  // namespace
}  // namespace jitprof::test
