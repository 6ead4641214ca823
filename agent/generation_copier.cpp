#include "agent/generation_copier.h"

#include "agent/index_map.h"
#include "jitdump/dump_writer.h"
#include "jitdump/framing.h"

namespace jitprof::agent {
namespace {

using jitdump::DescribedCode;
using jitdump::DumpRecordType;
using jitdump::kNone;
using jitdump::SideRecordType;

constexpr size_t kStepSize = 128 << 10;

}  // namespace

GenerationCopier::GenerationCopier(const jitdump::DumpFiles& files, Interlude interlude, void* owner)
    : files_(files),
      interlude_(interlude),
      owner_(owner),
      dump_end_(size_of(files.dump)),
      side_end_(size_of(files.side)) {}

void GenerationCopier::require(bool holds, int error) {
  if (!holds && error_ == 0) error_ = error;
}

template <typename Visit>
void GenerationCopier::read(const Descriptor& file, uint64_t start, uint64_t end, Visit visit) {
  RecordReader record(file, start, end);
  for (size_t step = 0; error_ == 0 && record.next();) {
    visit(record);
    if ((step += record.whole().size()) < kStepSize) continue;
    step = 0;
    require(interlude_(owner_), ECANCELED);
  }
  require(false, record.error());
}

template <typename VisitCode, typename VisitOther>
void GenerationCopier::read_side(VisitCode visit_code, VisitOther visit_other) {
  uint32_t method_count = 0;
  uint32_t first_method = 0;
  size_t code_count = 0;
  read(files_.side, jitdump::kSideHeaderSize, side_end_, [&](const RecordReader& record) {
    if (record.is(SideRecordType::kMethod)) ++method_count;
    if (record.is(SideRecordType::kRestart)) first_method = method_count;
    if (!record.is(SideRecordType::kPackedCode)) return visit_other(record);
    Cursor body = record.body();
    DescribedCode described = jitdump::decode_code(SideRecordType::kPackedCode, body, first_method);
    require(body.ok() && code_count < code_.size(), EIO);
    if (error_ == 0) visit_code(record, described, code_[code_count++]);
  });
  require(code_count == code_.size(), EIO);
}

void GenerationCopier::survey_dump() {
  uint32_t bytes = 0;
  read(files_.dump, jitdump::kDumpHeaderSize, dump_end_, [&](const RecordReader& record) {
    bytes += record.whole().size();
    if (!record.is(DumpRecordType::kLoad)) return;
    Cursor body = record.body();
    const jitdump::CodeLoad load = jitdump::decode_load(record.time(), body);
    code_.push_back({.address = load.address,
                     .reported_at = load.time,
                     .size = static_cast<uint32_t>(load.code.size()),
                     .bytes_in_files = std::exchange(bytes, 0)});
  });
  require(code_.ok(), ENOMEM);
}

// Events keep their order, so an unload belongs to the latest method at its address.
void GenerationCopier::survey_side() {
  PodVector<WrittenCode*> latest;
  IndexMap index;
  const auto slot_of = [&](uint64_t address) {
    return index.find(address, [&](uint32_t slot) { return latest[slot]->address == address; });
  };
  const auto on_code = [&](const RecordReader& record, const DescribedCode& described, WrittenCode& code) {
    code.bytes_in_files += record.whole().size();
    code.is_stub = described.kind == jitdump::CodeKind::kStub;
    if (code.is_stub) return;
    if (const uint32_t slot = slot_of(code.address); slot != IndexMap::kAbsent) {
      latest[slot] = &code;
      return;
    }
    latest.push_back(&code);
    if (latest.ok()) index.insert(code.address, latest.size() - 1);
  };
  read_side(on_code, [&](const RecordReader& record) {
    if (record.is(SideRecordType::kMethod)) numbers_.push_back(kNone);
    if (record.is(SideRecordType::kRestart)) first_current_method_ = numbers_.size();
    const uint32_t slot = record.is(SideRecordType::kUnload) ? slot_of(record.body().u64()) : IndexMap::kAbsent;
    if (slot == IndexMap::kAbsent || latest[slot]->unloaded_at != WrittenCode::kNever) return;
    latest[slot]->unloaded_at = record.time();
    latest[slot]->gone_at = std::max(record.time(), latest[slot]->reported_at);
  });
  require(latest.ok() && index.ok() && numbers_.ok(), ENOMEM);
}

int GenerationCopier::survey(uint64_t room, uint64_t least_history) {
  survey_dump();
  survey_side();
  if (error_ != 0) return error_;
  const std::span code(code_.data(), code_.size());
  return date_replaced_code(code) && find_horizon(code, room, least_history, horizon_) ? 0 : ENOMEM;
}

// Leaves the code's tables in scopes_ and ranges_.
template <typename Visit>
void GenerationCopier::for_each_method(DescribedCode& code, Visit visit) {
  scopes_.clear();
  ranges_.clear();
  require(jitdump::decode_tables(code, std::endian::native, scopes_, ranges_), EIO);
  require(scopes_.ok() && ranges_.ok(), ENOMEM);
  const auto checked = [&](uint32_t& method) { method < numbers_.size() ? visit(method) : require(false, EIO); };
  if (code.method != kNone) checked(code.method);
  for (jitdump::Scope& scope : std::span(scopes_.data(), scopes_.size())) checked(scope.method);
}

void GenerationCopier::renumber_methods() {
  const auto mark = [&](const RecordReader&, DescribedCode& described, const WrittenCode& code) {
    if (keeps(code)) for_each_method(described, [&](uint32_t method) { numbers_[method] = 0; });
  };
  read_side(mark, [](const RecordReader&) {});
  for (uint32_t method = 0, kept = 0; method < numbers_.size(); ++method) {
    if (method >= first_current_method_) {
      numbers_[method] = method - first_current_method_;
    } else if (numbers_[method] != kNone) {
      numbers_[method] = kept++;
    }
  }
}

void GenerationCopier::drain(const Descriptor& file, size_t least_size) {
  require(out_.ok(), ENOMEM);
  if (error_ != 0 || out_.size() < least_size) return;
  error_ = write_fully(file.get(), out_.view());
  out_.clear();
}

void GenerationCopier::copy_side(const Descriptor& next) {
  const auto on_code = [&](const RecordReader&, DescribedCode& described, const WrittenCode& code) {
    if (!keeps(code)) return;
    for_each_method(described, [&](uint32_t& method) { method = numbers_[method]; });
    write(out_, described, scopes_.span(), ranges_.span());
    if (code.unloaded_at != WrittenCode::kNever) write(out_, jitdump::Unload{code.unloaded_at, code.address});
    drain(next, kStepSize);
  };
  uint32_t method = 0;
  read_side(on_code, [&](const RecordReader& record) {
    const bool is_method = record.is(SideRecordType::kMethod) && method < numbers_.size();
    const bool is_kept =
        is_method ? numbers_[method] != kNone : record.is(SideRecordType::kRestart) && method == first_current_method_;
    if (is_method) ++method;
    if (is_kept) out_.bytes(record.whole());
  });
  drain(next, 0);
}

// Line rows come just before their load.
void GenerationCopier::copy_dump(const Descriptor& next) {
  size_t count = 0;
  read(files_.dump, jitdump::kDumpHeaderSize, dump_end_, [&](const RecordReader& record) {
    if (count < code_.size() && keeps(code_[count])) out_.bytes(record.whole());
    if (record.is(DumpRecordType::kLoad)) ++count;
    drain(next, kStepSize);
  });
  drain(next, 0);
}

// What the interludes have written. There are no more of them, or it would never end.
void GenerationCopier::copy_latest(const Descriptor& file, uint64_t start, const Descriptor& next) {
  interlude_ = [](void*) { return true; };
  read(file, start, size_of(file), [&](const RecordReader& record) {
    out_.bytes(record.whole());
    drain(next, kStepSize);
  });
  drain(next, 0);
}

int GenerationCopier::copy_to(const jitdump::DumpFiles& next, const jitdump::SideHeader& header) {
  renumber_methods();
  write(out_, header);
  copy_side(next.side);
  write(out_, jitdump::DumpHeader{.pid = header.pid, .time = header.dump_time});
  copy_dump(next.dump);
  copy_latest(files_.side, side_end_, next.side);
  copy_latest(files_.dump, dump_end_, next.dump);
  return error_;
}

}  // namespace jitprof::agent
