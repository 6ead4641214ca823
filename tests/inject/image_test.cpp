#include "inject/image.h"

#include "jitdump/code_writer.h"
#include "tests/support/inputs.h"
#include "tests/support/shell.h"
#include "tests/support/skip.h"

namespace jitprof::inject {
namespace {

using namespace test;
using jitdump::kNone;

/// Writes the image of a dump's first load to the file "image".
perfdata::BuildId write_image(const Scratch& scratch, const Encoder& dump, const Encoder* side = nullptr) {
  unlink(scratch.path("jit-1.side").c_str());
  if (side != nullptr) scratch.write("jit-1.side", text_of(side->view()));
  const symbols::JitDump opened(scratch.write("jit-1.dump", text_of(dump.view())));
  const Image image = build_image(opened.code().at(0), opened.scopes_of(opened.code()[0]));
  scratch.write("image", text_of(image.file.view()));
  return image.build_id;
}

void check_well_formed(const Scratch& scratch) {
  const Result readelf = scratch.run("readelf --all --wide --debug-dump image");
  CHECK(listed(readelf.status, readelf.err) == listed(0, ""));
  if (has_program("eu-elflint")) scratch.output_of("eu-elflint --gnu-ld image");
  if (has_program("llvm-dwarfdump")) scratch.output_of("llvm-dwarfdump --verify image");
}

/// Each symbolizer must give these frames, innermost first, for these offsets in the code.
void check_frames(const Scratch& scratch, const std::vector<uint64_t>& offsets, const std::string& expected) {
  std::string addresses;
  for (const uint64_t offset : offsets) addresses += fmt::format(" {:#x}", kTextOffset + offset);
  for (const std::string program : {"addr2line", "eu-addr2line", "llvm-symbolizer"}) {
    SKIP_UNLESS(has_program(program), "no " + program);
    const std::string style = program == "llvm-symbolizer" ? " --output-style=GNU" : "";
    INFO(program);
    CHECK(scratch.output_of(fmt::format("{}{} -f -i -e image{}", program, style, addresses) +
                            R"( | sed -E 's/ inlined at .*//; s,^(\./)+,,; s/:\?$/:0/' | paste -d' ' - -)") ==
          expected);
  }
}

TEST_CASE("symbolizers find lines and inlined methods") {
  SKIP_UNLESS(has_program("readelf"), "no binutils");
  jitdump::CodeWriter writer(1, 1);
  writer.add_method({"p/A", "outer", "()V", "A.java"});
  writer.add_method({"q/B", "middle", "()V", "B.java"});
  writer.add_method({"q/Größe", "inner", "()V", "Größe.java"});
  writer.add_method({"q/NoDebug", "bare", "()V", ""});
  const std::vector<jitdump::Scope> scopes = {{kNone, 0, 0, 10}, {0, 1, 0, 2000},    {1, 2, 0, 30}, {0, 1, 5, 21},
                                              {kNone, 0, 7, 9},  {4, 1, 0, 100'000}, {4, 3, 0, 0}};
  const std::vector<jitdump::ScopeRange> ranges = {{4, 0},   {8, 2},   {8, 1},   {12, 3},
                                                   {500, 4}, {504, 2}, {508, 5}, {512, 6}};
  const std::string nops(520, '\x90');
  writer.add_code(
      {.address = 0x7000, .code = bytes_of(nops), .details = {.method = 0}, .scopes = scopes, .ranges = ranges});
  const Scratch scratch;
  write_image(scratch, writer.dump(), &writer.side());
  check_well_formed(scratch);
  CHECK(contains(scratch.output_of("objdump -d image"), "<p.A.outer>:\n 100:\t90"));
  const std::string deepest = "q.Größe.inner q/Größe.java:30\nq.B.middle q/B.java:2000\np.A.outer p/A.java:10\n";
  check_frames(scratch, {3, 4, 11, 499, 500, 504, 511},
               "p.A.outer p/A.java:10\n" + deepest + "q.B.middle q/B.java:21\np.A.outer p/A.java:10\n" +
                   "p.A.outer p/A.java:9\n" + deepest + "q.B.middle q/B.java:100000\np.A.outer p/A.java:9\n" +
                   "q.NoDebug.bare ??:0\np.A.outer p/A.java:9\n");
}

Encoder plain_dump(std::string_view name, uint32_t line, uint32_t machine = EM_X86_64,
                   std::endian order = std::endian::little) {
  Encoder dump(order);
  write(dump, jitdump::DumpHeader{.elf_machine = machine});
  const std::array<jitdump::LineRow, 3> rows = {
      {{0x7004, 7, 0, "b.js"}, {0x7000, line, 0, "a.js"}, {0x9000, 1, 0, "c.js"}}};
  write_debug_info(dump, 0, 0x7000, rows);
  write(dump, jitdump::CodeLoad{.address = 0x7000, .name = name, .code = bytes_of("8 bytes.")});
  return dump;
}

TEST_CASE("an image is for its dump's machine, and has the dump's lines when there is no side file") {
  SKIP_UNLESS(has_program("readelf"), "no binutils");
  struct Target {
    uint32_t machine;
    std::endian order;
    const char* pattern;
  };
  const Scratch scratch;
  for (const Target& target : {Target{EM_AARCH64, std::endian::little, "ELF64.*little endian.*AArch64"},
                               {EM_PPC64, std::endian::little, "ELF64.*little endian.*PowerPC64.*abiv2"},
                               {EM_S390, std::endian::big, "ELF64.*big endian.*S/390"},
                               {EM_386, std::endian::little, "ELF32.*little endian.*80386"}}) {
    write_image(scratch, plain_dump("f\n\x1b", 5, target.machine, target.order));
    check_well_formed(scratch);
    scratch.output_of(fmt::format("readelf -h image | tr -d '\\n' | grep {}", quote(target.pattern)));
    check_frames(scratch, {3, 7}, "f\\x0a\\x1b a.js:5\nf\\x0a\\x1b b.js:7\n");
  }
}

TEST_CASE("a build id follows from the name, the code and the lines") {
  SKIP_UNLESS(has_program("readelf"), "no binutils");
  const Scratch scratch;
  const perfdata::BuildId id = write_image(scratch, plain_dump("f", 5));
  std::string hex;
  for (const uint8_t byte : id.bytes()) hex += fmt::format("{:02x}", byte);
  CHECK(contains(scratch.output_of("readelf -n image"), "Build ID: " + hex));
  CHECK(write_image(scratch, plain_dump("f", 5)) == id);
  CHECK(write_image(scratch, plain_dump("g", 5)) != id);
  CHECK(write_image(scratch, plain_dump("f", 6)) != id);
}

TEST_CASE("unwinding information lies where its offsets expect it") {
  SKIP_UNLESS(has_program("readelf"), "no binutils");
  constexpr int32_t kCodeSize = 13;
  constexpr int32_t kAlignedCodeSize = 16;
  Encoder frames;
  // A CIE of 20 bytes with pc-relative 4-byte addresses, one FDE, the table's end, and a header with no search table.
  frames.bytes(std::array<uint8_t, 20>{16, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1B, 0x0C, 7, 8});
  for (const int32_t word : {16, 24, -(kAlignedCodeSize + 28), kCodeSize, 0, 0}) frames.write(word);
  frames.bytes(std::array<uint8_t, 4>{1, 0x1B, 0xFF, 0xFF});
  frames.write(-static_cast<int32_t>(frames.size()));

  Encoder dump;
  write(dump, jitdump::DumpHeader{.elf_machine = EM_X86_64});
  write(dump, jitdump::UnwindingInfo{.eh_frame_header_size = 8, .mapped_size = frames.size(), .data = frames.view()});
  write(dump, jitdump::CodeLoad{.name = "f", .code = bytes_of(std::string(kCodeSize, '\x90'))});
  const Scratch scratch;
  write_image(scratch, dump);
  check_well_formed(scratch);
  CHECK(contains(scratch.output_of("readelf --debug-dump=frames image"),
                 fmt::format("pc={:016x}..{:016x}", kTextOffset, kTextOffset + kCodeSize)));
  CHECK(mapped_size_of(jitdump::parse_dump(dump.view(), "").loads[0]) == kAlignedCodeSize + frames.size());
}

}  // namespace
}  // namespace jitprof::inject
