#pragma once

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

struct NamedStub {
  uint64_t start;
  uint64_t end;
  std::string name;
};

/// The pieces of a blob that is no nmethod, under the names that an agent would hear: first the whole blob, then the
/// stubs inside it. `stub_list` is the address of libjvm's _ZN12StubCodeDesc5_listE, or 0 if it is stripped.
std::vector<NamedStub> read_stubs(const Jvm& jvm, const Blob& blob, uint64_t stub_list);

}  // namespace jitprof::hotspot
