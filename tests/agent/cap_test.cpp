// maxsize=: the files stay small, and what they still say is right.

#include <fmt/core.h>

#include <random>
#include <set>

#include "agent/options.h"
#include "agent/size_cap.h"
#include "base/text.h"
#include "jitdump/code_writer.h"
#include "symbols/jit_dump.h"
#include "tests/support/jdks.h"
#include "tests/support/skip.h"
#include "tests/support/stacks.h"

namespace jitprof::test {
namespace {

TEST_CASE("the agent's options are a list, which the folder ends") {
  const auto parsed = [](std::string_view text) {
    agent::Options options;
    return parse_options(text, options) ? fmt::format("{} {}", options.max_size >> 20, options.folder.data()) : "bad";
  };
  CHECK(parsed("") == "1024 ");
  CHECK(parsed("maxsize=8G") == "8192 ");
  CHECK(parsed("maxsize=2048k") == "2 ");
  CHECK(parsed("maxsize=256m,dir=a,b") == "256 a,b");
  for (const char* text : {"maxsize=", "maxsize=m", "maxsize=256", "maxsize=-1m", "maxsize=1mdir=a", "maxsize=1m,x",
                           "maxsize=99999999999999g", "dir=a,maxsize=1m"}) {
    CHECK_MESSAGE(parsed(text) == "bad", std::string(text));
  }
}

/// A made-up JVM, whose records go both to capped files and to whole ones.
class History {
 public:
  static constexpr uint64_t kMaxSize = 1 << 20;
  static constexpr uint64_t kSlots = 100;
  static constexpr uint64_t kSlotSize = 256;

  explicit History(const Scratch& scratch) : scratch_(scratch) {
    agent::Options options;
    REQUIRE(parse_options("dir=" + scratch.path("capped"), options));
    agent::DumpFolder folder;
    REQUIRE(folder.create(options.folder, files_));
    cap_ = {std::move(folder), kMaxSize};
  }

  void run(int steps) {
    const auto interlude = [](void* self) {
      static_cast<History*>(self)->step();
      return true;
    };
    for (int i = 0; i < steps; ++i) {
      step();
      if (cap_.is_due(files_, 0)) REQUIRE(cap_.renew(files_, 1, interlude, this) == 0);
    }
    scratch_.write(name(), whole_dump_);
    scratch_.write(jitdump::side_path_of(name()), whole_side_);
  }

  static std::string name() { return jitdump::dump_name(getpid()); }
  uint64_t now() const { return now_; }

 private:
  // Stubs have no unloads, and reach into the next slot.
  void step() {
    if (writer_.method_bytes() > cap_.method_allowance()) writer_.restart_methods();
    // The high slots are seldom reused, so their code outlasts generations.
    const uint64_t address = (1 + random_() % (1 + random_() % kSlots)) * kSlotSize;
    if (loaded_.erase(address) != 0) writer_.add_unload({.time = now_ += 10, .address = address});
    const std::string name = fmt::format("m{}", now_ += 10);
    const std::string bytes(kSlotSize + 1, 'x');
    jitdump::CodeDescription code{.time = now_, .address = address, .code = bytes_of(bytes), .name = name};
    const uint32_t method = writer_.add_method({"A", name, "()V", "A.java"});
    const std::vector<jitdump::Scope> scopes = {{.method = method}, {.caller = 0, .method = method / 2, .line = 5}};
    const std::vector<jitdump::ScopeRange> ranges = {{.end = kSlotSize, .scope = 1}};
    if (random_() % 10 != 0) {
      code.code = code.code.first(kSlotSize);
      code.details = {.method = method, .kind = jitdump::CodeKind::kCompiled};
      code.scopes = scopes;
      code.ranges = ranges;
      loaded_.insert(address);
    } else if (loaded_.erase(address + kSlotSize) != 0) {
      writer_.add_unload({.time = now_ - 1, .address = address + kSlotSize});
    }
    writer_.add_code(code);
    move_out(writer_.dump(), files_.dump, whole_dump_);
    move_out(writer_.side(), files_.side, whole_side_);
  }

  static void move_out(Encoder& records, const Descriptor& file, std::string& whole) {
    REQUIRE(write_fully(file.get(), records.view()) == 0);
    whole += text_of(records.view());
    records.clear();
  }

  const Scratch& scratch_;
  std::mt19937 random_{1};
  uint64_t now_ = 1;
  std::set<uint64_t> loaded_;
  jitdump::CodeWriter writer_{static_cast<uint32_t>(getpid()), 1};
  agent::DumpFiles files_;
  agent::SizeCap cap_;
  std::string whole_dump_;
  std::string whole_side_;
};

std::string frames_at(const symbols::JitDump& dump, uint64_t address, uint64_t time) {
  const symbols::JitCode* code = dump.find(address, time).code;
  if (code == nullptr) return "";
  std::string text = fmt::format("{} {} rows", code->load->name, dump.dump().rows_of(*code->load).size());
  if (const jitdump::ScopeTable* table = dump.scopes_of(*code)) {
    for (const jitdump::Scope& scope : table->scopes) text += dump.side()->methods[scope.method].name;
  }
  return text;
}

TEST_CASE("capped files say what whole ones do, or of early times, nothing") {
  const Scratch scratch;
  History history(scratch);
  history.run(5000);
  const symbols::JitDump whole(scratch.path(History::name()));
  const symbols::JitDump capped(scratch.path("capped/" + History::name()));
  CHECK(whole.dump_bytes().size() > History::kMaxSize);
  CHECK(capped.dump_bytes().size() + capped.side_bytes().size() < History::kMaxSize / 2);
  CHECK(capped.notes().empty());
  size_t early_names = 0;
  size_t differences = 0;
  for (uint64_t time = 1; time < history.now(); time += 197) {
    for (uint64_t slot = 1; slot <= History::kSlots; ++slot) {
      const uint64_t address = slot * History::kSlotSize + time % 2;
      const std::string frames = frames_at(capped, address, time);
      if (time < capped.complete_from() && frames.empty()) continue;
      early_names += time < capped.complete_from();
      differences += frames != frames_at(whole, address, time);
    }
  }
  CHECK(early_names > 100);
  CHECK(differences == 0);
}

uint64_t samples_of(Stacks stacks, std::string_view thread, std::string_view leaf) {
  std::erase_if(stacks, [&](const SampledStack& stack) { return stack.thread != thread; });
  return samples_in(stacks, leaf);
}

void check_hot_is_named(const Stacks& stacks, std::string_view thread) {
  CAPTURE(thread);
  CHECK(samples_of(stacks, thread, "Hot.") > samples_of(stacks, thread, "") / 2);
}

TEST_CASE("past the cap, live code keeps its name, and dropped code gets no other") {
  SKIP_UNLESS(!perfs().empty(), "needs perf");
  const std::string& perf = perfs().front();
  for (const Jdk& jdk : {jdks().front(), newest_jdk()}) {
    CAPTURE(jdk.version);
    const Scratch scratch;
    const Result result =
        scratch.run(perf + kPerfRecord + "-o spanning " + jdk.java() +
                    "-Xbatch -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx64m -XX:-UseCodeCacheFlushing "
                    "-agentpath:$AGENT=maxsize=3m,dir=d Outlast 1500 &\n" +
                    await("[ -e ready ]") + "name=$(echo d/*.dump); name=${name#*-}\n" +
                    fmt::format("{}{}-o later -p ${{name%.*}} -- sleep 0.2; touch go; wait", perf, kPerfRecord));
    CHECK(result.out + result.err == "done\n");
    CHECK(std::stoi(scratch.output_of("cat d/* | wc -c")) < 3 << 19);
    const auto stock_stacks = [&](const char* recording) {
      scratch.output_of(fmt::format("{} inject -j -i {} -o jitted", perf, recording));
      return perf_leaves(scratch, perf, "jitted");
    };
    const Stacks spanning = exported_stacks(scratch, "spanning");
    for (const Stacks& stacks : {spanning, stock_stacks("spanning")}) {
      for (const char* thread : {"before", "after"}) check_hot_is_named(stacks, thread);
    }
    for (const Stacks& stacks : {exported_stacks(scratch, "later"), stock_stacks("later")}) {
      check_hot_is_named(stacks, "after");
    }
    CHECK(samples_in(spanning, "[unnamed: dropped at the agent's maxsize]") > 0);
    CHECK(samples_in(spanning, "Gen") > 0);
    for (const SampledStack& stack : spanning) {
      const std::string& leaf = stack.frames.back();
      if (leaf.ends_with(".applyAsLong")) CHECK(leaf == stack.thread + ".applyAsLong");
    }
  }
}

TEST_CASE("live code that outgrows the cap is all kept, with one line") {
  const Scratch scratch;
  const Result result = scratch.run(jdks().front().java() + "-Xcomp -XX:TieredStopAtLevel=1 " +
                                    "-agentpath:$AGENT=maxsize=1m,dir=d Hot 100; grep -ac call_stub d/*.dump");
  CHECK(result.status == 0);
  CHECK(split(result.err, "\n").size() == 1);
  CHECK(contains(result.err, "live code takes"));
}

}  // namespace
}  // namespace jitprof::test
