#pragma once

#include "jitdump/dump_writer.h"

namespace jitprof::jitdump {

/// A method as the JVM spells it, in modified UTF-8.
struct JvmMethod {
  std::string_view class_name;  ///< java/lang/String
  std::string_view name;
  std::string_view signature;
  std::string_view source_file;  ///< String.java; empty if unknown
};

struct CodeDescription {
  uint64_t time = 0;
  uint32_t tid = 0;
  uint64_t address = 0;
  Bytes code;
  std::string_view name;  ///< for code that belongs to no method
  CodeDetails details;    ///< the writer sets the index
  std::span<const Scope> scopes;
  std::span<const ScopeRange> ranges;
};

/// Builds a dump and its side file together, so that they agree. Needs no C++ runtime.
/// The owner moves dump() and side() to disk; the side file first, so that no load is seen without its details.
class CodeWriter {
 public:
  /// Loads are numbered from `first_index`.
  CodeWriter(uint32_t pid, uint64_t time, uint64_t first_index = 0);

  /// Returns the method's number.
  uint32_t add_method(const JvmMethod& method);
  /// The bytes that methods have taken in the side file since their numbers began.
  size_t method_bytes() const { return method_bytes_; }
  /// Forgets all methods, and numbers later ones from 0.
  void restart_methods();
  void add_code(const CodeDescription& code);
  void add_unload(const Unload& unload) { write(side_, unload); }

  Encoder& dump() { return dump_; }
  Encoder& side() { return side_; }
  /// False once memory has run out.
  bool ok() const { return dump_.ok() && side_.ok() && text_.ok() && methods_.ok() && rows_.ok(); }

 private:
  struct TextSpan {
    uint32_t start;
    uint32_t size;
  };
  struct MethodText {
    TextSpan name;
    TextSpan file;
  };

  std::string_view text(TextSpan span) const { return {text_.span().data() + span.start, span.size}; }
  TextSpan text_since(size_t start) const;
  void collect_rows(const CodeDescription& code);

  uint32_t pid_;
  uint64_t next_index_;
  Encoder dump_;
  Encoder side_;
  PodVector<char> text_;
  PodVector<MethodText> methods_;
  size_t method_bytes_ = 0;
  PodVector<LineRow> rows_;
};

}  // namespace jitprof::jitdump
