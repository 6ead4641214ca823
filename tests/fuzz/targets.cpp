#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/error.h"
#include "inject/inject.h"
#include "jitdump/code_writer.h"
#include "perfdata/time_conversion.h"
#include "profile/load.h"
#include "tests/support/inputs.h"
#include "tests/support/recording_builder.h"

namespace jitprof::test {
namespace {

constexpr std::string_view kRecording = "perf.data";
constexpr std::string_view kDump = "perf.data.jit/jit-70.dump";
constexpr std::string_view kSideFile = "perf.data.jit/jit-70.side";
constexpr std::string_view kPerfMap = "perf.data.jit/perf-71.map";

constexpr uint32_t kPid = 70;
constexpr uint64_t kCode = 0x7000'0000;
constexpr uint64_t kStack = 0x7FFF'0000;
/// push rbp; sub rsp, 16; call; nop; add rsp, 16; pop rbp; ret
constexpr std::array<uint8_t, 0x20> kMethod = {0x55, 0x48, 0x83, 0xEC, 0x10, 0xE8, 0,    0,   0,
                                               0,    0x90, 0x48, 0x83, 0xC4, 0x10, 0x5D, 0xC3};
constexpr uint64_t kAfterCall = 10;

uint64_t slot(uint64_t number) { return kCode + number * kMethod.size(); }

RecordingBuilder recording(std::endian order) {
  RecordingBuilder out(order);
  perf_event_attr& rich = out.metadata().events[out.add_event("cycles")].attr;
  rich.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_RAW;
  rich.sample_regs_user = 0x1C0;  // bp, sp and ip
  rich.sample_stack_user = 32;
  rich.exclude_callchain_user = 1;
  out.metadata().features.build_ids.push_back({.path = "/gone/libjvm.so", .id = {.data = {1, 2}, .size = 2}});
  out.metadata().features.clock_data = {.clock_id = CLOCK_MONOTONIC, .wall_ns = 1000};
  perfdata::TimeConversion{.shift = 1, .multiplier = 2}.encode(out.records());
  for (const uint32_t pid : {kPid, kPid + 1}) {
    out.comm(10, {.pid = pid, .tid = pid, .name = "java", .exec = true});
    out.mmap(10, pid, 0x1000, 0x1000, "/gone/libjvm.so");
    out.mmap(10, pid, kCode, 0x1000, "//anon");
  }
  out.mmap(10, kPid, 0x5000, 0x1000, "/gone/jit-70.dump");
  out.mmap(25, kPid, slot(1), kMethod.size(), "/gone/jitted-70-1.so", 0x80);
  out.fork({.pid = 80, .parent_pid = kPid, .tid = 80, .parent_tid = kPid, .time = 26});
  for (const uint32_t pid : {kPid, kPid + 1, 80U}) {
    out.sample(30, pid, {slot(0) + 4, slot(1) + kAfterCall, slot(2) + kAfterCall, 0x1100});
    out.end_round();
    out.sample(60, pid, {slot(0) + 20, slot(3) + kAfterCall});
  }
  const std::array<uint64_t, 3> registers = {kStack + 16, kStack, slot(0) + kAfterCall};
  const std::array<uint64_t, 4> stack = {0, 0, 0, slot(1) + kAfterCall};
  out.sample({.misc = PERF_RECORD_MISC_USER,
              .ip = registers[2],
              .pid = kPid,
              .tid = kPid,
              .time = 70,
              .raw = bytes_of("raw."),
              .branches = perfdata::Words(registers),
              .user_registers = {PERF_SAMPLE_REGS_ABI_64, perfdata::Words(registers)},
              .user_stack = perfdata::Words(stack).bytes()},
             1);
  out.lost(80, 3);
  out.exit({.pid = 80, .parent_pid = kPid, .tid = 80, .parent_tid = kPid, .time = 90});
  return out;
}

std::string as_pipe(RecordingBuilder& recording) {
  Encoder out;
  out.bytes(bytes_of("PERFILE2"));
  out.u64(16);
  for (const perfdata::Event& event : recording.metadata().events) {
    out.u32(perfdata::kAttrRecord);
    out.u16(0);
    out.u16(perfdata::kRecordHeaderSize + sizeof(event.attr) + sizeof(uint64_t));
    out.bytes({reinterpret_cast<const uint8_t*>(&event.attr), sizeof(event.attr)});
    out.u64(event.ids.front());
  }
  out.bytes(recording.records().view());
  return std::string(text_of(out.view()));
}

void describe_java_code(jitdump::CodeWriter& out) {
  const uint32_t outer = out.add_method({"app/Main", "outer", "(I[Ljava/lang/String;)V", "Main.java"});
  const uint32_t inner = out.add_method({"app/Main", "inner", "()J", "Main.java"});
  const std::vector<jitdump::Scope> scopes = {{.method = outer, .line = 10}, {.caller = 0, .method = inner, .line = 2}};
  const std::vector<jitdump::ScopeRange> ranges = {{5, 0}, {kAfterCall, 1}, {kMethod.size(), 0}};
  const auto compile = [&](uint64_t time, uint64_t address, uint8_t tier) {
    const jitdump::CodeDetails details{.method = outer, .kind = jitdump::CodeKind::kCompiled, .tier = tier};
    out.add_code({time, kPid, address, kMethod, "", details, scopes, ranges});
  };
  compile(20, slot(0), 3);
  compile(21, slot(1), 4);
  out.add_code({.time = 22, .address = slot(2), .code = kMethod, .name = "Interpreter"});
  out.add_code({.time = 23, .address = slot(2) + 4, .code = Bytes(kMethod).first(8), .name = "call_stub"});
  out.add_unload({40, slot(0)});
  compile(50, slot(0), 4);
}

std::string foreign_dump(std::endian order, uint64_t flags, std::string_view name) {
  Encoder out(order);
  write(out, jitdump::DumpHeader{.elf_machine = EM_AARCH64, .pid = kPid, .time = 11, .flags = flags});
  const std::array<jitdump::LineRow, 2> rows = {{{slot(0), 1, 0, "a.js"}, {slot(0) + 8, 2, 0, "\xFF"}}};
  jitdump::write_debug_info(out, 20, slot(0), rows);
  write(out, jitdump::UnwindingInfo{.time = 20, .eh_frame_header_size = 20, .mapped_size = 32, .data = kMethod});
  write(out, jitdump::CodeLoad{.time = 20, .pid = kPid, .address = slot(0), .name = name, .code = kMethod});
  write(out, jitdump::CodeMove{.time = 40, .old_address = slot(0), .new_address = slot(3), .size = kMethod.size()});
  jitdump::write_close(out, 99);
  return std::string(text_of(out.view()));
}

}  // namespace

FuzzTarget::FuzzTarget(std::string_view name, std::string folder) : folder_(std::move(folder)) {
  const std::string path = fmt::format("{}/{}", folder_, kRecording);
  make_private_folder(jit_folder_of(path));
  jitdump::CodeWriter code(kPid, 10);
  describe_java_code(code);
  const std::string dump(text_of(code.dump().view()));
  const std::string side_file(text_of(code.side().view()));
  const std::string perf_map = "70000000 20 JS:*f a.js:1\r\n0x70000020 0x40 long app.Main.run(int)\n70000050 8 g\n";
  write(kDump, dump);
  write(kSideFile, side_file);
  write(kPerfMap, perf_map);
  RecordingBuilder plain = recording(std::endian::native);

  if (name == "perfdata") {
    input_name_ = kRecording;
    seeds_ = {read_file(plain.write(path)).value(), read_file(plain.write(path, 1)).value(),
              read_file(recording(kForeignEndian).write(path)).value(), as_pipe(plain)};
  } else if (name == "jitdump") {
    input_name_ = kDump;
    seeds_ = {dump, foreign_dump(std::endian::little, 0, "JS:*f a.js:1:1"),
              foreign_dump(std::endian::big, jitdump::kArchTimestamps, "Lapp/Main;run(I)V")};
  } else if (name == "side") {
    input_name_ = kSideFile;
    seeds_ = {side_file};
  } else if (name == "perfmap") {
    input_name_ = kPerfMap;
    seeds_ = {perf_map};
  } else {
    throw Error(fmt::format("there is no target {}", name), "Name perfdata, jitdump, side or perfmap.");
  }
  plain.write(path);
}

void FuzzTarget::write(std::string_view name, std::string_view content) const {
  const std::string path = fmt::format("{}/{}", folder_, name);
  write_bytes(open_file(path, O_WRONLY | O_CREAT | O_TRUNC), path, bytes_of(content));
}

// Views decode only what is sampled.
void FuzzTarget::read_every_part_of_the_dump() const {
  const symbols::JitDump dump(fmt::format("{}/{}", folder_, kDump));
  for (const symbols::JitCode& code : dump.code()) {
    dump.find(code.load->address, code.load->time);
    dump.dump().rows_of(*code.load);
    if (const jitdump::ScopeTable* scopes = dump.scopes_of(code)) scopes->scope_at(code.load->code.size() / 2);
  }
}

size_t FuzzTarget::run(std::string_view input) const {
  write(input_name_, input);
  const std::string path = fmt::format("{}/{}", folder_, kRecording);
  size_t named = 0;
  // The sanitizer sees a read past the end of the input here, but not in a mapped file.
  if (input_name_ == kDump) error_of([&] { jitdump::parse_dump(bytes_of(input), path); });
  if (input_name_ == kSideFile) error_of([&] { jitdump::parse_side_file(bytes_of(input), path); });
  error_of([&] { read_every_part_of_the_dump(); });
  error_of([&] {
    const perfdata::Recording recording(path);
    const profile::Profile profile = profile::load(recording, {.lines = symbols::Lines::kAll, .shows_progress = false});
    for (symbols::FrameId id = 0; id < profile.frames.size(); ++id) named += profile.frames[id].unnamed_cause().empty();
  });
  error_of([&] { inject::inject({.input = path, .output = folder_ + "/injected", .all_code = input_name_ == kDump}); });
  return named;
}

}  // namespace jitprof::test
