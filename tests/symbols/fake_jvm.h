#pragma once

// A recording and a dump with known content, for the tests of the resolver and of all that stands on it.

#include <filesystem>

#include "jitdump/code_writer.h"
#include "tests/support/recording_builder.h"
#include "tests/support/shell.h"

namespace jitprof::test {

struct FakeJvm {
  static constexpr uint32_t kPid = 70;
  static constexpr uint64_t kCodeCache = 0x7000'0000;
  static constexpr uint64_t kCodeSize = 0x100;
  static constexpr uint64_t kStart = 10;

  /// The marker names a folder that is gone, as after the recording was moved.
  explicit FakeJvm(const std::string& marker = "/gone/jit-70.dump") {
    recording.comm(kStart, {.pid = kPid, .tid = kPid, .name = "java", .exec = true});
    recording.mmap(kStart, kPid, 0x1000, 0x1000, "/gone/libjvm.so");
    if (!marker.empty()) recording.mmap(kStart, kPid, 0x5000, 0x1000, marker);
    recording.mmap(kStart, kPid, kCodeCache, 0x10'0000, "//anon");
  }

  /// An address in the first half of piece `slot`, as a leaf and as a return address.
  static constexpr uint64_t in(int slot) { return kCodeCache + slot * kCodeSize + 8; }
  static constexpr uint64_t in_second_half(int slot) { return in(slot) + kCodeSize / 2; }

  uint32_t method(std::string_view name, std::string_view signature = "()V") {
    return code.add_method({"app/Main", name, signature, "Main.java"});
  }

  /// Code at line 10 of `outer`. With `inlined`, its second half is line 20 of that, called from line 11.
  void compile(uint64_t time, int slot, uint32_t outer, uint8_t tier = 4, uint32_t inlined = jitdump::kNone) {
    std::vector<jitdump::Scope> scopes = {{.method = outer, .line = 10}};
    std::vector<jitdump::ScopeRange> ranges = {{kCodeSize / 2, 0}};
    if (inlined != jitdump::kNone) {
      scopes.insert(scopes.end(), {{.method = outer, .line = 11}, {.caller = 1, .method = inlined, .line = 20}});
      ranges.push_back({kCodeSize, 2});
    }
    code.add_code({.time = time,
                   .address = kCodeCache + slot * kCodeSize,
                   .code = kBytes,
                   .details = {.method = outer, .kind = jitdump::CodeKind::kCompiled, .tier = tier},
                   .scopes = scopes,
                   .ranges = ranges});
  }

  void write_dump(jitdump::CodeWriter& writer, const std::string& folder) const {
    std::filesystem::create_directories(scratch.path(folder));
    scratch.write(folder + "/jit-70.dump", text_of(writer.dump().view()));
    scratch.write(folder + "/jit-70.side", text_of(writer.side().view()));
  }

  /// Writes perf.data and its folder, and returns the former's path.
  std::string write() {
    write_dump(code, "perf.data.jit");
    return recording.write(scratch.path("perf.data"));
  }

  static constexpr std::array<uint8_t, kCodeSize> kBytes{};
  Scratch scratch;
  RecordingBuilder recording;
  jitdump::CodeWriter code{kPid, kStart};
};

}  // namespace jitprof::test
