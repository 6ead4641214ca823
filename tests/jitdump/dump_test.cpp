#include "jitdump/dump_reader.h"
#include "jitdump/dump_writer.h"
#include "tests/support/corpus.h"
#include "tests/support/inputs.h"
#include "tests/support/skip.h"

namespace jitprof::jitdump {
namespace {

using namespace test;

/// A dump with a record of every type.
struct Example {
  explicit Example(std::endian order) : file(order) {
    write(file, DumpHeader{.elf_machine = EM_PPC64, .pid = 7, .time = 1, .flags = kArchTimestamps});
    ends.push_back(file.size());
    const std::array<LineRow, 2> rows = {{{0x1000, 10, 1, "A.java"}, {0x1002, 11, 0, "\xFF"}}};
    write_debug_info(file, 2, 0x1000, rows);
    ends.push_back(file.size());
    write(file,
          UnwindingInfo{.time = 3, .eh_frame_header_size = 6, .mapped_size = 11, .data = bytes_of("tableheader")});
    ends.push_back(file.size());
    write(file,
          CodeLoad{
              .time = 4, .pid = 7, .tid = 8, .address = 0x1000, .index = 9, .name = "A.a", .code = bytes_of("code")});
    ends.push_back(first_load_end = file.size());
    write(file, CodeLoad{.time = 5, .address = 0x1000, .index = 10, .name = "A.b", .code = bytes_of("more")});
    ends.push_back(second_load_end = file.size());
    write(
        file,
        CodeMove{.time = 6, .pid = 7, .tid = 8, .old_address = 0x1000, .new_address = 0x2000, .size = 4, .index = 10});
    ends.push_back(file.size());
    write_close(file, 7);
    ends.push_back(file.size());
  }

  Encoder file;
  std::vector<size_t> ends;
  size_t first_load_end = 0;
  size_t second_load_end = 0;
};

TEST_CASE("every type of record reads back, in either byte order") {
  for (const std::endian order : kByteOrders) {
    const Example example(order);
    const Dump dump = parse_dump(example.file.view(), "f");
    CHECK((dump.order == order && dump.closed && dump.ending == Ending::kWhole));
    CHECK(listed(dump.header.elf_machine, dump.header.pid, dump.header.time, dump.header.flags) ==
          listed(EM_PPC64, 7, 1, kArchTimestamps));
    const LoadedCode& load = dump.loads.at(0);
    CHECK(listed(load.time, load.pid, load.tid, load.address, load.index, load.name, text_of(load.code)) ==
          listed(4, 7, 8, 0x1000, 9, "A.a", "code"));
    const UnwindingInfo& unwinding = load.unwinding.value();
    CHECK(listed(unwinding.eh_frame_header_size, unwinding.mapped_size, text_of(unwinding.data)) ==
          listed(6, 11, "tableheader"));
    const std::vector<LineRow> rows = dump.rows_of(load);
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].discriminator == 1);
    CHECK(listed(rows[1].address, rows[1].line, rows[1].file) == listed(0x1002, 11, "A.java"));
    // Rows and unwinding belong to one load, even where the next has the same address.
    CHECK((dump.rows_of(dump.loads.at(1)).empty() && !dump.loads[1].unwinding));
    const CodeMove& move = dump.moves.at(0);
    CHECK(listed(move.time, move.old_address, move.new_address, move.size, move.index) ==
          listed(6, 0x1000, 0x2000, 4, 10));
  }
}

TEST_CASE("a dump cut at any byte keeps its whole records") {
  for (const std::endian order : kByteOrders) {
    const Example example(order);
    for (size_t size = 0; size <= example.file.size(); ++size) {
      const Dump dump = parse_dump(example.file.view().first(size), "f");
      CHECK(dump.loads.size() == (size >= example.first_load_end) + (size >= example.second_load_end));
      CHECK(dump.ending == (std::ranges::count(example.ends, size) > 0 ? Ending::kWhole : Ending::kCut));
    }
  }
}

TEST_CASE("unknown records and trailing zeros are passed over, and a bad size ends the dump") {
  Example example(std::endian::native);
  example.file.patch(example.first_load_end, uint32_t{99});
  example.file.zeros(64);
  const Dump dump = parse_dump(example.file.view(), "f");
  CHECK((dump.loads.size() == 1 && dump.moves.size() == 1 && dump.ending == Ending::kWhole));

  example.file.patch(example.first_load_end + 4, uint32_t{8});
  const Dump damaged = parse_dump(example.file.view(), "f");
  CHECK((damaged.loads.size() == 1 && damaged.moves.empty() && damaged.ending == Ending::kMalformed));
  CHECK(contains(error_of([] { parse_dump(bytes_of("some words"), "f"); }), "f is not a jitdump file"));
}

TEST_CASE("what a damaged dump gives lies within it") {
  const Example example(std::endian::native);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string file = mutated(text_of(example.file.view()), random);
    error_of([&] {
      const Dump dump = parse_dump(bytes_of(file), "f");
      for (const LoadedCode& load : dump.loads) {
        CHECK((contains(file, load.name) && contains(file, text_of(load.code))));
        for (const LineRow& row : dump.rows_of(load)) CHECK(contains(file, row.file));
      }
    });
  }
}

TEST_CASE("a dump is known by its name") {
  CHECK(pid_of_dump_path("/a b/" + dump_name(42)) == 42);
  for (const char* other : {"jit-.dump", "jit-4x.dump", "jit-4.dump/x", "xjit-4.dump", "jit-99999999999.dump"}) {
    CHECK(!pid_of_dump_path(other));
  }
  CHECK(side_path_of("/a.b/jit-42.dump") == "/a.b/jit-42.side");
}

TEST_CASE("Julia's and .NET's dumps read") {
  SKIP_UNLESS(has_corpus(), kNoCorpus);
  const MappedFile julia_file(corpus_path("ddprof/jit-simple-julia.dump"));
  const Dump julia = parse_dump(julia_file.bytes(), "julia");
  CHECK((julia.loads.size() == 13 && julia.ending == Ending::kWhole));
  CHECK(std::ranges::count_if(julia.loads, [](const LoadedCode& load) { return !load.encoded_rows.empty(); }) == 8);

  const MappedFile dotnet_file(corpus_path("ddprof/jit-dotnet-partial.dump"));
  const Dump dotnet = parse_dump(dotnet_file.bytes(), "dotnet");
  CHECK((dotnet.loads.size() == 8424 && dotnet.ending == Ending::kCut));
}

}  // namespace
}  // namespace jitprof::jitdump
