#include "recorder/walk/own_dump.h"

#include <xxhash.h>

#include "base/file.h"

namespace jitprof::recorder {
namespace {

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
jitdump::CodeWriter& OwnDump::writer() {
  if (!writer_) {
    files_ = create_dump_files(context_->jit_folder, subfolder_, pid_);
    writer_.emplace(pid_, context_->time - 1, first_index_);
    Encoder marker;
    encode_marker(marker, context_->attr, pid_, context_->time - 1, files_.dump_path);
    context_->next.on_record(marker.view());
  }
  return *writer_;
}

uint32_t OwnDump::number_of(const hotspot::MethodFacts& facts) {
  const std::pair<uint64_t, uint64_t> hash = hash_of(facts);
  if (const auto known = methods_.find(hash); known != methods_.end()) return known->second;
  return methods_[hash] = writer().add_method({facts.class_name, facts.name, facts.signature, facts.source_file});
}

void OwnDump::add(jitdump::CodeDescription code) {
  code.time = context_->time - 1;
  code.tid = pid_;
  writer().add_code(code);
}

void OwnDump::flush() {
  if (!writer_) return;
  if (!writer_->ok()) throw std::bad_alloc();
  write_bytes(files_.side, files_.dump_path, writer_->side().view());
  writer_->side().clear();
  write_bytes(files_.dump, files_.dump_path, writer_->dump().view());
  writer_->dump().clear();
}

}  // namespace jitprof::recorder
