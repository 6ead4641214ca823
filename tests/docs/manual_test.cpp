// The manual says what the product does.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> pages() {
  std::vector<fs::path> all = {source_path("README.md")};
  for (const fs::directory_entry& entry : fs::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") all.push_back(entry);
  }
  return all;
}

/// Those of jitprof and perf in a page's shell blocks. Whole scripts, which talk to servers, are left out.
std::vector<std::string> commands_in(const std::string& page) {
  std::vector<std::string> commands;
  bool is_in_block = false;
  bool goes_on = false;
  for (const std::string_view line : split(page, "\n")) {
    if (line.starts_with("```") || line.starts_with("#!")) is_in_block = line == "```sh";
    if (goes_on) {
      commands.back().append("\n").append(line);
    } else if (is_in_block && (line.starts_with("jitprof ") || line.starts_with("perf "))) {
      commands.emplace_back(line);
    } else {
      continue;
    }
    goes_on = line.ends_with('\\');
  }
  return commands;
}

/// Makes the files, programs and the process 1234 that the examples speak of, in "example".
std::string example_world() {
  const Jdk& jdk = jdks().front();
  jdk.java();
  return fmt::format(R"(set -e
    ip link set lo up; [ -e /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing
    mount -t tmpfs none /srv; mkdir /srv/profiles bin example; export PATH=$PWD/bin:{0}/bin:$PATH
    cd example; cp -r {1} classes; cp classes/Main.class .; ln -s $(dirname $AGENT) PATH
    jar cfe app.jar Main Main.class; cp app.jar old.jar; cp app.jar new.jar
    printf '#!/bin/sh\nexec java Main\n' >../bin/mvn; printf '#!/bin/sh\n' >upload; chmod +x ../bin/mvn upload
    echo 'for (let i = 0; i < 1e7; i++);' >app.js
    jitprof record -q -F 4000 -- java Main; mkdir before after fleet
    for copy in {{monday,tuesday}}.data perf.data.1 {{before,after,fleet}}/perf.data.1; do
      cp perf.data $copy; cp -r perf.data.jit $copy.jit
    done
    echo 1233 >/proc/sys/kernel/ns_last_pid; java -cp classes Shop 8000 &
    {2}
    cd ..; set +e
  )",
                     quote(jdk.home), quote(build_path(fmt::format("classes/{}", jdk.version))),
                     await("curl -fso /dev/null http://127.0.0.1:8000/"));
}

// A command that runs on, such as a gate or a recording of 30 seconds, is interrupted once it is under way.
std::string trial_of(const std::string& command) {
  const bool runs_on =
      command.starts_with("jitprof gate") || command.starts_with("jitprof top") || contains(command, " -p ");
  const std::string limit = runs_on ? "timeout --preserve-status -s INT 1 " : "";
  return fmt::format(
      "{}{}\nSTATUS=$?; [ $STATUS = 0 ] || [ $STATUS = 130 ] || grep -q 'the gate was interrupted' said || {{ echo "
      "$STATUS {}; cat "
      "said; }}\n",
      limit, "bash -c " + quote("exec >/dev/null 2>said " + command), quote(command));
}

TEST_CASE("the commands in the manual work") {
  SKIP_UNLESS(geteuid() == 0 && has_namespaces(), "needs root and namespaces");
  SKIP_UNLESS(!perfs().empty() && has_program("ip") && has_program("node") && has_program("wrk"),
              "needs perf, ip, node and wrk");
  std::string script = example_world();
  size_t count = 0;
  for (const fs::path& page : pages()) {
    script += fmt::format("cp -a example {0}; cd {0}\n", page.stem().string());
    for (const std::string& command : commands_in(read_file(page).value())) {
      script += trial_of(command);
      ++count;
    }
    script += "cd ..\n";
  }
  CHECK(count > 40);
  const Scratch scratch;
  scratch.write("script", script + "echo tried");
  CHECK(scratch.output_of("unshare --net " + in_namespaces("source ./script")) == "tried\n");
}

TEST_CASE("the troubleshooting page has the messages' own words") {
  // With the parts of each split string joined.
  const std::string program = Scratch().output_of("cat " + quote(source_path(".")) +
                                                  R"(/{*,recorder/*}/*.cpp | tr -d '\n' | sed -E 's/" +"//g')");
  const std::string page = read_file(source_path("docs/troubleshooting.md")).value();
  size_t count = 0;
  for (std::string_view line : split(page, "\n")) {
    if (!line.starts_with("### ")) continue;
    ++count;
    line.remove_prefix(4);
    for (size_t gap = 0; gap != std::string_view::npos;
         line.remove_prefix(std::min(line.size(), gap + std::size("…")))) {
      gap = line.find(" …");
      CHECK_MESSAGE(contains(program, line.substr(0, gap)), line);
    }
  }
  CHECK(count > 20);
}

TEST_CASE("links lead to pages and headings that exist") {
  for (const fs::path& page : pages()) {
    const std::string text = read_file(page).value();
    for (size_t at = 0; (at = text.find("](", at + 1)) != std::string::npos;) {
      const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
      if (link.starts_with("http")) continue;
      const size_t mark = link.find('#');
      std::optional<std::string> target = mark == 0 ? text : read_file(page.parent_path() / link.substr(0, mark));
      REQUIRE_MESSAGE(target, page.string(), ": ", link);
      if (mark == std::string::npos) continue;
      std::erase_if(*target,
                    [](char letter) { return std::string_view("`,:?").find(letter) != std::string_view::npos; });
      for (char& letter : *target) letter = letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
      CHECK_MESSAGE(contains(*target, "#-" + link.substr(mark + 1) + "\n"), page.string(), ": ", link);
    }
  }
}

}  // namespace
}  // namespace jitprof::test
