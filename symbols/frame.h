#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace jitprof::symbols {

/// What runs the frame. An inlined frame has the kind of the code that it is part of.
enum class FrameKind : uint8_t {
  kInterpreted,
  kC1,
  kC2,
  kCompiled,  ///< JIT code of an unknown tier, or of another runtime
  kJniWrapper,
  kStub,
  kNative,
  kKernel,
  kMarker,   ///< no code: "[incomplete: CAUSE]" and the like
  kUnknown,  ///< an address in no code that is known
};

std::string_view name_of(FrameKind kind);

constexpr bool is_jit(FrameKind kind) { return kind <= FrameKind::kStub; }

enum FrameMark : uint8_t {
  kInlined = 1,   ///< part of its caller's code
  kCoarse = 2,    ///< from code with scopes only at calls and safepoints, so a leaf's inlining and line are approximate
  kRepaired = 4,  ///< in place of a stray scope that the JVM gave; only an address's innermost frame has this
};

inline constexpr std::string_view kJitLibrary = "[JIT]";
inline constexpr std::string_view kKernelLibrary = "[kernel.kallsyms]";

struct Frame {
  std::string_view name;       ///< java.lang.String.indexOf, Klass::is_subclass_of, or "[unnamed: CAUSE]"
  std::string_view signature;  ///< (II)I, or (Klass const*) const; empty if unknown
  std::string_view library;    ///< a path, or a name in brackets; empty if there is none
  std::string_view file;       ///< empty if unknown or not asked for
  uint32_t line = 0;           ///< 0 if unknown or not asked for
  FrameKind kind = FrameKind::kUnknown;
  uint8_t marks = 0;

  bool is_inlined() const { return (marks & kInlined) != 0; }
  /// The CAUSE of "[unnamed: CAUSE]"; empty for a frame with a name.
  std::string_view unnamed_cause() const;
  /// The CAUSE of "[incomplete: CAUSE]"; empty for any other frame.
  std::string_view incomplete_cause() const;
};

using FrameId = uint32_t;

/// Numbers distinct frames from 0, and owns their text. Equal text has equal data(), so it can be compared by address.
class FrameTable {
 public:
  FrameTable();
  FrameTable(FrameTable&&) noexcept;
  FrameTable& operator=(FrameTable&&) noexcept;
  ~FrameTable();

  FrameId intern(Frame frame);
  std::string_view intern(std::string_view text);
  /// Faster, for a frame whose texts all came from this table.
  FrameId intern_with_own_text(const Frame& frame);
  FrameId intern_unnamed(std::string_view cause, FrameKind kind, std::string_view library);

  const Frame& operator[](FrameId id) const { return frames_[id]; }
  size_t size() const { return frames_.size(); }

 private:
  struct Index;

  std::vector<Frame> frames_;
  std::unique_ptr<Index> index_;
};

/// How much source detail to look up. Each step makes more stacks distinct.
enum class Lines : uint8_t {
  kNone,
  kJit,
  kAll,  ///< native code too, with its inlined functions; loading a large library's DWARF takes seconds
};

/// Which inline scopes name JIT code.
enum class Scopes : uint8_t { kRepaired, kUnrepaired };

}  // namespace jitprof::symbols
