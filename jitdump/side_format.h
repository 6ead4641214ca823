#pragma once

// The side file, jit-PID.side, holds what jitdump cannot: inline chains, tiers and unloads. See docs/formats.md.

#include <cstdint>
#include <string_view>

namespace jitprof::jitdump {

inline constexpr uint32_t kSideMagic = 0x4A505346;
inline constexpr uint32_t kSideVersion = 2;
inline constexpr uint32_t kSideHeaderSize = 40;
/// Where SideHeader::stopped_at lies. It is overwritten in place, which works on a full disk.
inline constexpr uint32_t kStoppedAtOffset = 24;

/// Frames with no machine code get addresses from here up. No CPU can map them, and none is used twice.
inline constexpr uint64_t kReservedStart = 0x4000'0000'0000'0000;
inline constexpr uint64_t kReservedEnd = 0x5000'0000'0000'0000;
constexpr bool is_reserved(uint64_t address) { return address >= kReservedStart && address < kReservedEnd; }

/// The subfolder of F.jit/ in which the recorder keeps its own dumps, which define the reserved addresses.
inline constexpr std::string_view kFramesFolder = "frames";
/// That folder, or one such as "frames2" for a later program with the same pid.
constexpr bool is_frames_folder(std::string_view name) {
  return name.starts_with(kFramesFolder) && name.find_first_not_of("0123456789", kFramesFolder.size()) == name.npos;
}
/// How the name of a stack's root starts when the stack could not be finished.
inline constexpr std::string_view kIncompletePrefix = "[incomplete: ";
/// How the name starts of a frame that is known to be there but could not be named.
inline constexpr std::string_view kUnnamedPrefix = "[unnamed: ";

/// The marker that stands for the kernel's frames where only the time spent there is known.
inline constexpr std::string_view kSystemTimeFrame = "[kernel]";

enum class SideRecordType : uint32_t {
  kMethod = 0,
  kCode = 1,  ///< only in version 1
  kUnload = 2,
  kPackedCode = 3,
  /// Later records number their methods from 0 again, and use none from before.
  kRestart = 4,
};

struct SideHeader {
  uint32_t pid = 0;
  /// Equals the time in the dump's header, which pairs the two files.
  uint64_t dump_time = 0;
  /// If not 0, the agent gave up then, and nothing is known of the code after that.
  uint64_t stopped_at = 0;
  /// Code that was gone before this time has been dropped from both files.
  uint64_t complete_from = 0;
};

/// Methods are numbered from 0 in file order, up to the next restart.
struct Method {
  std::string_view name;       ///< java.lang.String.indexOf
  std::string_view signature;  ///< (II)I
  std::string_view source;     ///< java/lang/String.java; empty if unknown
};

enum class CodeKind : uint8_t { kStub = 0, kCompiled = 1, kNativeWrapper = 2, kInterpreted = 3, kMarker = 4 };

enum CodeFlag : uint8_t {
  kOnStackReplacement = 1,
  /// Compiled before the agent came, so there are scopes only at calls and safepoints.
  kCoarseScopes = 2,
};

inline constexpr uint32_t kNone = UINT32_MAX;
inline constexpr uint8_t kUnknownTier = UINT8_MAX;

/// A position in a method. An inlined method's caller is the position of the call, and comes earlier in the table.
struct Scope {
  uint32_t caller = kNone;
  uint32_t method = 0;
  int32_t bci = 0;    ///< -1 at a method's entry
  uint32_t line = 0;  ///< 0 if unknown

  bool operator==(const Scope&) const = default;
};

/// Covers the code offsets from the previous range's end up to, not including, `end`.
struct ScopeRange {
  uint32_t end = 0;
  uint32_t scope = 0;

  bool operator==(const ScopeRange&) const = default;
};

/// More about the dump's load with the same index.
struct CodeDetails {
  uint64_t index = 0;
  uint32_t method = kNone;  ///< kNone for stubs and markers
  uint32_t compile_id = 0;
  CodeKind kind = CodeKind::kStub;
  uint8_t tier = kUnknownTier;  ///< HotSpot's level: 1 to 3 are C1, 4 is C2
  uint8_t flags = 0;
};

/// The code at `address` did not run after `time`.
struct Unload {
  uint64_t time = 0;
  uint64_t address = 0;
};

}  // namespace jitprof::jitdump
