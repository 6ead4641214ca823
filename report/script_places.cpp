#include "report/script_places.h"

#include <fmt/core.h>

#include "arch/decoder.h"
#include "base/text.h"

namespace jitprof::report {
namespace {

using namespace field;
using symbols::AddressSpace;
using symbols::CodeAddress;
using symbols::Frame;

constexpr std::string_view kUnknown = "[unknown]";

template <typename... Values>
void append(std::string& out, fmt::format_string<Values...> format, Values&&... values) {
  fmt::format_to(std::back_inserter(out), format, std::forward<Values>(values)...);
}

uint64_t as_recorded(CodeAddress address) { return address.value + (address.is_call ? 1 : 0); }

/// 0 if unknown.
size_t instruction_size(Bytes code, std::string_view arch) {
  constexpr size_t kFixedSize = 4;
  if (arch == "aarch64" || arch.starts_with("ppc64")) return code.size() < kFixedSize ? 0 : kFixedSize;
  arch::Instruction instruction{};
  return (arch == "x86_64" || arch.empty()) && !code.empty() && instruction.decode(code, 0) ? instruction.info.length
                                                                                            : 0;
}

/// `flags` are the bit fields of struct perf_branch_entry, with the first in the lowest bit or in the highest.
void append_branch_flags(std::string& out, uint64_t flags, std::endian order) {
  constexpr std::array<std::string_view, 15> kTypes = {"",         "COND", "UNCOND",  "IND",    "CALL",
                                                       "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
                                                       "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX"};
  constexpr std::array<std::string_view, 16> kNewTypes = {"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
                                                          "ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5"};
  constexpr std::array<std::string_view, 4> kSpeculation = {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
                                                            "SPEC_CORRECT_PATH"};
  const auto bits = [&](unsigned first, unsigned count) {
    return flags >> (order == std::endian::little ? first : 64 - first - count) & ((1U << count) - 1);
  };
  const uint64_t type = bits(20, 4);
  append(out, "/{}/{}/{}/{}/{}/{} ", "-MPP"[bits(0, 1) + 2 * bits(1, 1)], "-X"[bits(2, 1)], "-A"[bits(3, 1)],
         bits(4, 16), type < kTypes.size() ? kTypes[type] : kNewTypes[bits(26, 4)], kSpeculation[bits(24, 2)]);
}

}  // namespace

std::span<const symbols::FrameId> PlaceWriter::frames_at(CodeAddress address) {
  return resolver_.frames_at(sample_.pid, sample_.time, address);
}

const Frame& PlaceWriter::function_at(CodeAddress address) { return resolver_.frames()[frames_at(address).back()]; }

const symbols::Mapping* PlaceWriter::file_at(CodeAddress address) {
  const uint32_t pid = address.space == AddressSpace::kKernel ? perfdata::kKernelPid : sample_.pid;
  return resolver_.processes().process(pid).file_at(address.value);
}

// Branches and data addresses come with no CPU mode. A 32-bit kernel lies above 2 GB, a 64-bit one in the upper half.
CodeAddress PlaceWriter::guess_space(uint64_t address) {
  const CodeAddress in_kernel{address, AddressSpace::kKernel};
  const bool fits_32_bits = address >> 31 == 1 && file_at({address}) == nullptr && file_at(in_kernel) != nullptr;
  return address >> 63 != 0 || fits_32_bits ? in_kernel : CodeAddress{address};
}

void PlaceWriter::symbol(const Frame& frame, CodeAddress address, bool with_offset) {
  if (!frame.unnamed_cause().empty()) {
    out_ += kUnknown;
    return;
  }
  out_ += printable(frame.name);
  if (!with_offset || frame.kind == symbols::FrameKind::kMarker) return;
  append(out_, "+{:#x}", resolver_.site_at(sample_.pid, sample_.time, address).offset + (address.is_call ? 1 : 0));
}

void PlaceWriter::library(const Frame& frame) {
  if (!has(kDso)) return;
  // perf's name for generated code, by which scripts know it. They take a name in brackets for the kernel.
  if (frame.library == symbols::kJitLibrary) return append(out_, " (/tmp/perf-{}.map)", sample_.pid);
  append(out_, " ({})", printable(frame.library.empty() ? kUnknown : frame.library));
}

void PlaceWriter::source_line(const Frame& frame, CodeAddress address) {
  if (!has(kSrcLine)) return;
  if (!frame.file.empty()) return append(out_, "\n  {}:{}", printable(base_name(frame.file)), frame.line);
  if (const symbols::Mapping* mapping = file_at(address)) {
    const uint64_t value = as_recorded(address);
    append(out_, "\n  {}[{:x}]", printable(base_name(frame.library)),
           address.space == AddressSpace::kKernel ? value : mapping->file_offset_of(value));
  }
}

void PlaceWriter::stack_lines(CodeAddress address, bool shows_inlined) {
  const size_t count = frames_at(address).size();
  for (size_t depth = shows_inlined ? 0 : count - 1; depth < count; ++depth) {
    const Frame frame = resolver_.frames()[frames_at(address)[depth]];
    append(out_, "\t{:16x}", as_recorded(address));
    if (has(kSym)) {
      out_ += ' ';
      symbol(frame, address, has(kSymOff));
    }
    if (!frame.is_inlined()) library(frame);
    source_line(shows_inlined ? frame : resolver_.frames()[frames_at(address).front()], address);
    out_ += frame.is_inlined() ? " (inlined)\n" : "\n";
  }
}

void PlaceWriter::lone_address(CodeAddress address) {
  append(out_, " {:16x}", address.value);
  if (has(kSym)) {
    out_ += ' ';
    symbol(function_at(address), address, has(kSymOff));
  }
  library(function_at(address));
  source_line(resolver_.frames()[frames_at(address).front()], address);
}

void PlaceWriter::fault_target() {
  // Most of these addresses are data, which the resolver would take for code with no name.
  const CodeAddress address = guess_space(sample_.address);
  const bool is_code = file_at(address) != nullptr;
  if (has(kSym)) {
    out_ += is_code ? " " : " [unknown]";
    if (is_code) symbol(function_at(address), address, has(kSymOff));
  }
  library(is_code ? function_at(address) : Frame());
}

void PlaceWriter::instruction(CodeAddress address, std::string_view arch) {
  const Bytes code = resolver_.site_at(sample_.pid, sample_.time, address).code;
  const size_t size = instruction_size(code, arch);
  if (has(kInsnLen)) append(out_, " ilen: {}", size);
  if (!has(kInsn) || size == 0) return;
  out_ += " insn:";
  for (const uint8_t byte : code.first(size)) append(out_, " {:02x}", byte);
}

void PlaceWriter::branch_end(uint64_t value) {
  const CodeAddress address = guess_space(value);
  if (has(kBrStack)) {
    append(out_, "{:#x}", value);
  } else if (has(kBrStackSym)) {
    symbol(function_at(address), address, true);
  } else {
    const symbols::Mapping* mapping = file_at(address);
    // A kernel mapping has an address in place of its file offset.
    const uint64_t file_offset =
        mapping == nullptr || address.space == AddressSpace::kKernel ? 0 : mapping->file_offset;
    append(out_, "{:#x}", mapping == nullptr ? value : value - mapping->address + file_offset);
  }
  if (has(kDso)) library(function_at(address));
}

void PlaceWriter::branches() {
  const perfdata::Words& words = sample_.branches;
  for (size_t first = 0; first < words.size(); first += perfdata::kWordsPerBranch) {
    if (has(kBrStack) || !has(kBrStackSym)) out_ += ' ';
    branch_end(words[first]);
    out_ += '/';
    branch_end(words[first + 1]);
    append_branch_flags(out_, words[first + 2], words.order());
  }
}

}  // namespace jitprof::report
