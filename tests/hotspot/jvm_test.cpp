#include <doctest/doctest.h>

#include <map>

#include "hotspot/method_reader.h"
#include "hotspot/scope_reader.h"
#include "hotspot/stub_names.h"
#include "tests/hotspot/fake_vm.h"

namespace jitprof::test {
namespace {

using hotspot::BlobKind;
using Lines = std::vector<hotspot::LineStart>;

TEST_CASE("offsets, addresses and widths come from the VM's tables") {
  FakeVm vm;
  const auto text = [&](const char* name) { return vm.add_text(name); };
  const uint64_t fields = vm.add_words({text("CodeBlob"), text("_frame_complete_offset"), text("int16_t"), 0, 42, 0,
                                        text("CodeCache"), text("_heaps"), text("List*"), 1, 0, 0x1234, 0});
  const uint64_t types = vm.add_words({text("int16_t"), 2, text("HeapBlock"), 16, 0});
  std::map<std::string, uint64_t> exported = {
      {"Structs", fields},
      {"StructEntryArrayStride", 48},
      {"StructEntryFieldNameOffset", 8},
      {"StructEntryTypeStringOffset", 16},
      {"StructEntryIsStaticOffset", 24},
      {"StructEntryOffsetOffset", 32},
      {"StructEntryAddressOffset", 40},
      {"Types", types},
      {"TypeEntryArrayStride", 16},
      {"TypeEntrySizeOffset", 8},
  };
  for (auto& [name, value] : exported) value = vm.add_words({value});
  const auto lookup = [](void* table, const char* name) {
    return (*static_cast<decltype(exported)*>(table))[name + std::strlen("gHotSpotVM")];
  };
  const hotspot::VmLayout layout = hotspot::read_vm_layout(vm, lookup, &exported);
  CHECK(layout.blob_frame_complete.offset == 42);
  CHECK(layout.blob_frame_complete.width == 2);
  CHECK(layout.code_heaps.offset == 0x1234);
  CHECK(layout.block_header_size == 16);
  CHECK(!layout.blob_name);
  CHECK(!hotspot::Jvm::open(vm, layout));
}

TEST_CASE("a blob is found from any address in its code, and is known to be gone once replaced") {
  FakeVm vm;
  const uint64_t adapter = vm.add_stub("I2C/C2I adapters", Code(40));
  const uint64_t method = vm.add_nmethod(Code(500), {.frame_size = 48, .described = {9, 300}});
  const hotspot::Jvm jvm = vm.jvm();
  CHECK(jvm.read_blob(adapter).value().kind == BlobKind::kAdapter);
  CHECK(!jvm.read_blob(method - 1));
  CHECK(!jvm.read_blob(method + 500));
  CHECK(!jvm.read_blob(method + 2000));
  const hotspot::Blob blob = jvm.read_blob(method + 499).value();
  CHECK(blob.kind == BlobKind::kCompiled);
  CHECK(blob.code_start == method);
  CHECK(blob.frame_size == 48);
  CHECK(blob.describes(method + 300));
  CHECK(!blob.describes(method + 301));
  CHECK(!jvm.has_replaced(blob, method));

  vm.free_latest_code();
  vm.add_nmethod(Code(500), {.frame_size = 48});
  CHECK(jvm.has_replaced(blob, method));
}

TEST_CASE("a method's names and lines are read in both encodings") {
  // Steps of (0, +200), (+3, +1) and (+40, -2). From JDK 20 each byte of a long step is one higher.
  const Code older = {0xFF, 0, 208, 3, 3 << 3 | 1, 0xFF, 80, 3, 0};
  const Code newer = {0xFF, 1, 209, 4, 3 << 3 | 1, 0xFF, 81, 4, 0};
  for (const int version : {17, 21}) {
    FakeVm vm(version);
    const FakeVm::Method made = vm.add_method("pkg/A", "work", version < 20 ? older : newer);
    const hotspot::LiveMethod read = hotspot::read_method(vm.jvm(), made.address).value();
    CHECK(read.facts ==
          hotspot::MethodFacts{"pkg/A", "work", "()V", "A.java", 300, Lines{{0, 200}, {3, 201}, {43, 199}}});
    CHECK(read.bytecodes == made.bytecodes);
    CHECK(read.pool_cache == made.pool_cache);
    CHECK(!hotspot::read_method(vm.jvm(), made.pool_cache));
  }
}

TEST_CASE("garbage in the VM gives no blob that misses its address and no method without names") {
  std::mt19937_64 random(1);
  int found = 0;
  for (int round = 0; round < 2000; ++round) {
    FakeVm vm;
    const uint64_t code = vm.add_nmethod(Code(100), {.frame_size = 48, .described = {9}});
    const uint64_t method = vm.add_method("A", "work", {0xFF, 0, 208, 3, 9, 0}).address;
    vm.corrupt(random, 1 + round % 20);
    const hotspot::Jvm jvm = vm.jvm();
    if (const auto blob = jvm.read_blob(code + 50)) {
      REQUIRE(code + 50 - blob->code_start < blob->code_end - blob->code_start);
      ++found;
    }
    if (const auto read = hotspot::read_method(jvm, method)) REQUIRE(read->facts.signature.starts_with('('));
  }
  CHECK(found > 100);
  CHECK(found < 1900);
}

TEST_CASE("garbage in the VM gives no scope or stub that points astray") {
  std::mt19937_64 random(2);
  int found = 0;
  for (int round = 0; round < 2000; ++round) {
    FakeVm vm;
    // One method, then two scopes of it: at 1, and at 4 with the first as its caller.
    Code code = {0x77, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 5, 1, 1, 8};
    code.resize(96);
    const uint64_t start = vm.add_nmethod(code, {.frame_size = 48, .described = {1, 4}});
    const uint64_t blob = vm.jvm().read_blob(start).value().address;
    const auto add_field = [&](uint64_t value) {
      return hotspot::Field{static_cast<int64_t>(vm.add_words({value}) - blob)};
    };
    vm.layout.nmethod_metadata_offset = add_field(start - blob);
    vm.layout.nmethod_scopes_begin = add_field(start + 8);
    vm.layout.pc_desc_scope = vm.layout.pc_desc_offset;
    const uint64_t stub_list = vm.add_words({vm.add_words({0, 0, vm.add_text("stub"), start, start + 9, 0})});
    vm.corrupt(random, round % 20);
    const hotspot::Jvm jvm = vm.jvm();
    const auto read = jvm.read_blob(start);
    if (!read) continue;
    for (const auto& stub : hotspot::read_stubs(jvm, *read, stub_list))
      REQUIRE((read->code_start <= stub.start && stub.start < stub.end && stub.end <= read->code_end));
    const auto table = hotspot::read_scopes(jvm, *read);
    if (!table) continue;
    found += table->scopes.size() == 2;
    for (uint32_t i = 0; i < table->scopes.size(); ++i)
      REQUIRE((table->scopes[i].caller < i || table->scopes[i].caller == UINT32_MAX));
    for (const auto& range : table->ranges) REQUIRE(range.scope < table->scopes.size());
  }
  CHECK(found > 100);
  CHECK(found < 1900);
}

}  // namespace
}  // namespace jitprof::test
