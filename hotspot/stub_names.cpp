#include "hotspot/stub_names.h"

#include <algorithm>
#include <unordered_set>

namespace jitprof::hotspot {
namespace {

/// A VM has some 300 stubs; the limit only stops a walk through garbage.
constexpr size_t kMaxStubs = 4096;

/// A StubCodeDesc, which is in no table.
struct StubDescription {
  uint64_t next;
  uint64_t group;
  uint64_t name;
  /// The start and the end. JDK 8 has a serial number before them, whose padding can make it look like an address.
  std::array<uint64_t, 3> rest;
};

void add_listed_stubs(const Jvm& jvm, const Blob& blob, uint64_t stub_list, std::vector<NamedStub>& stubs) {
  const auto is_inside = [&](uint64_t address) { return address >= blob.code_start && address < blob.code_end; };
  std::unordered_set<uint64_t> seen;
  StubDescription stub{.next = jvm.memory().value(stub_list)};
  while (stub.next != 0 && seen.size() < kMaxStubs && seen.insert(stub.next).second &&
         jvm.memory().read(stub.next, &stub, sizeof(stub))) {
    const size_t first = jvm.version() == 8 ? 1 : 0;
    const uint64_t start = stub.rest[first];
    const uint64_t end = stub.rest[first + 1];
    if (!is_inside(start) || !is_inside(end - 1) || end <= start) continue;
    if (std::string name = jvm.text_at(stub.name); !name.empty()) stubs.push_back({start, end, std::move(name)});
  }
}

// The prologue and epilogue on either side of its call to Java. A few moves of the result come after the return, and
// are left to the blob.
void add_call_stub(const Jvm& jvm, const Blob& blob, std::vector<NamedStub>& stubs) {
  constexpr uint64_t kReach = 512;
  constexpr std::string_view kPrologue = "\x55\x48\x8b\xec\x48\x83\xec\x60";  // push rbp; mov rbp, rsp; sub rsp, 96
  constexpr std::string_view kPopFrame = "\x48\x83\xc4\x60";                  // add rsp, 96; a vzeroupper may follow
  constexpr std::string_view kEpilogue = "\x5d\xc3";                          // pop rbp; ret
  const uint64_t call = jvm.memory().static_field(jvm.layout().call_stub_return);
  if (call <= blob.code_start || call >= blob.code_end) return;
  const uint64_t from = call - std::min(kReach, call - blob.code_start);
  std::string code(std::min(call + kReach, blob.code_end) - from, '\0');
  if (!jvm.memory().read(from, code.data(), code.size())) return;
  const size_t start = code.rfind(kPrologue, call - from);
  const size_t last = code.find(kEpilogue, code.find(kPopFrame, call - from));
  if (start == std::string::npos || last == std::string::npos) return;
  stubs.push_back({from + start, from + last + kEpilogue.size(), "call_stub"});
}

}  // namespace

std::vector<NamedStub> read_stubs(const Jvm& jvm, const Blob& blob, uint64_t stub_list) {
  std::vector<NamedStub> stubs = {
      {blob.code_start, blob.code_end, jvm.text_at(jvm.memory().field(blob.address, jvm.layout().blob_name))}};
  if (stub_list != 0) add_listed_stubs(jvm, blob, stub_list, stubs);
  if (stubs.size() == 1) add_call_stub(jvm, blob, stubs);
  std::stable_sort(stubs.begin() + 1, stubs.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  return stubs;
}

}  // namespace jitprof::hotspot
