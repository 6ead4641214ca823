#include "jitdump/code_writer.h"

#include "jitdump/java_names.h"

namespace jitprof::jitdump {

CodeWriter::CodeWriter(uint32_t pid, uint64_t time, uint64_t first_index) : pid_(pid), next_index_(first_index) {
  write(dump_, DumpHeader{.pid = pid, .time = time});
  write(side_, SideHeader{.pid = pid, .dump_time = time});
}

CodeWriter::TextSpan CodeWriter::text_since(size_t start) const {
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(text_.size() - start)};
}

uint32_t CodeWriter::add_method(const JvmMethod& method) {
  const size_t name_start = text_.size();
  append_frame_name(text_, method.class_name, method.name);
  const TextSpan name = text_since(name_start);

  // Each line row spells its file again, so with their packages, rows would be as large as the code.
  append_utf8(text_, method.source_file);
  const TextSpan file = text_since(name.start + name.size);

  const size_t kept = text_.size();
  append_source_path(text_, method.class_name, method.source_file);
  const TextSpan source = text_since(kept);
  append_utf8(text_, method.signature);
  const TextSpan signature = text_since(source.start + source.size);

  const size_t record_start = side_.size();
  write(side_, Method{.name = text(name), .signature = text(signature), .source = text(source)});
  method_bytes_ += side_.size() - record_start;
  text_.truncate(kept);

  methods_.push_back({.name = name, .file = file});
  return methods_.size() - 1;
}

void CodeWriter::restart_methods() {
  write_restart(side_);
  text_.clear();
  methods_.clear();
  method_bytes_ = 0;
}

// A scope range is known by its end, a line row by its start.
void CodeWriter::collect_rows(const CodeDescription& code) {
  rows_.clear();
  uint32_t start = 0;
  const Scope* previous = nullptr;
  for (const ScopeRange& range : code.ranges) {
    const Scope& scope = code.scopes[range.scope];
    const uint64_t address = code.address + std::exchange(start, range.end);
    if (previous != nullptr ? previous->line == scope.line && previous->method == scope.method : scope.line == 0)
      continue;
    previous = &scope;
    rows_.push_back({.address = address, .line = scope.line, .file = text(methods_[scope.method].file)});
  }
  if (rows_.empty()) return;
  // perf ends the line table at the last row, which would leave that row covering nothing.
  rows_.push_back({.address = code.address + start, .line = 0, .file = rows_.back().file});
  // perf's DWARF writer takes an empty name for the end of its list of files.
  for (size_t i = 1; i < rows_.size(); ++i) {
    if (rows_[i].file.empty()) rows_[i].file = rows_[i - 1].file;
  }
}

void CodeWriter::add_code(const CodeDescription& code) {
  if (!ok()) return;
  CodeDetails details = code.details;
  details.index = next_index_++;
  write(side_, details, code.scopes, code.ranges);

  collect_rows(code);
  if (!rows_.empty()) write_debug_info(dump_, code.time, code.address, rows_.span());
  write(dump_, CodeLoad{.time = code.time,
                        .pid = pid_,
                        .tid = code.tid,
                        .address = code.address,
                        .index = details.index,
                        .name = details.method == kNone ? code.name : text(methods_[details.method].name),
                        .code = code.code});
}

}  // namespace jitprof::jitdump
