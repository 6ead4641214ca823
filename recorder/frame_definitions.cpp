#include "recorder/frame_definitions.h"

#include <xxhash.h>

#include "base/file.h"

namespace jitprof::recorder {
namespace {

/// Above the agent's, so that the images of both dumps can share a folder.
constexpr uint64_t kFirstIndex = uint64_t{1} << 32;

std::pair<uint64_t, uint64_t> hash_of(const hotspot::MethodFacts& facts) {
  Encoder all;
  for (const std::string* text : {&facts.class_name, &facts.name, &facts.signature, &facts.source_file})
    all.c_string(*text);
  all.u32(facts.code_size);
  for (const hotspot::LineStart& start : facts.lines) all.u64(uint64_t{start.bci} << 32 | start.line);
  const XXH128_hash_t hash = XXH3_128bits(all.view().data(), all.size());
  return {hash.high64, hash.low64};
}

}  // namespace

// Just before the sample: perf applies a mapping only to later records.
jitdump::CodeWriter& FrameDefinitions::writer() {
  if (!writer_) {
    files_ = create_dump_files(context_.jit_folder, jitdump::kFramesFolder, pid_);
    writer_.emplace(pid_, context_.time - 1, kFirstIndex);
    Encoder marker;
    encode_marker(marker, context_.attr, pid_, context_.time - 1, files_.dump_path);
    context_.next.on_record(marker.view());
  }
  return *writer_;
}

uint64_t FrameDefinitions::define(jitdump::CodeDescription code, size_t positions) {
  const std::vector<uint8_t> no_code(2 * positions);
  code.time = context_.time - 1;
  code.tid = pid_;
  code.address = context_.next_address;
  code.code = no_code;
  writer().add_code(code);
  context_.next_address += align_up(no_code.size(), 16);
  return code.address + 1;
}

uint64_t FrameDefinitions::marker(std::string_view name) {
  if (const auto known = markers_.find(name); known != markers_.end()) return known->second;
  return markers_[std::string(name)] = define({.name = name, .details = {.kind = jitdump::CodeKind::kMarker}}, 1);
}

uint64_t FrameDefinitions::method(const hotspot::MethodFacts& facts) {
  const std::pair<uint64_t, uint64_t> hash = hash_of(facts);
  if (const auto known = methods_.find(hash); known != methods_.end()) return known->second;
  const uint32_t number = writer().add_method({facts.class_name, facts.name, facts.signature, facts.source_file});
  // A native method has no bytecodes, but still needs an address.
  const uint32_t positions = std::max(facts.code_size, 1U);
  std::vector<jitdump::Scope> scopes{{.method = number}};
  std::vector<jitdump::ScopeRange> ranges;
  for (const hotspot::LineStart& start : facts.lines) {
    if (start.bci >= positions) break;
    if (static_cast<int32_t>(start.bci) > scopes.back().bci) {
      ranges.push_back({.end = 2 * start.bci, .scope = static_cast<uint32_t>(ranges.size())});
      scopes.push_back({.method = number, .bci = static_cast<int32_t>(start.bci)});
    }
    scopes.back().line = start.line;
  }
  ranges.push_back({.end = 2 * positions, .scope = static_cast<uint32_t>(ranges.size())});
  const jitdump::CodeDetails details{.method = number, .kind = jitdump::CodeKind::kInterpreted, .tier = 0};
  return methods_[hash] = define({.details = details, .scopes = scopes, .ranges = ranges}, positions);
}

void FrameDefinitions::flush() {
  if (!writer_) return;
  if (!writer_->ok()) throw std::bad_alloc();
  write_bytes(files_.side, files_.dump_path, writer_->side().view());
  writer_->side().clear();
  write_bytes(files_.dump, files_.dump_path, writer_->dump().view());
  writer_->dump().clear();
}

}  // namespace jitprof::recorder
