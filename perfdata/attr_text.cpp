#include "perfdata/attr_text.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/cursor.h"
#include "base/text.h"

namespace jitprof::perfdata {
namespace {

// Lowest bit first.
constexpr std::string_view kSampleBits =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC "
    "IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
constexpr std::string_view kReadBits = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
constexpr std::string_view kBranchBits =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL NO_FLAGS "
    "NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
constexpr std::string_view kFlags =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq inherit_stat "
    "enable_on_exec task watermark precise_ip mmap_data sample_id_all exclude_host exclude_guest "
    "exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "
    "namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "
    "defer_callchain defer_output";
constexpr std::array<std::string_view, PERF_TYPE_MAX> kTypes = {"hardware", "software", "tracepoint",
                                                                "cache",    "raw",      "breakpoint"};

/// Bits with no name come last, as a number.
std::string names_of_bits(uint64_t bits, std::string_view names) {
  std::string text;
  uint64_t bit = 1;
  for (const std::string_view name : split(names, " ")) {
    if ((bits & bit) != 0) text.append("|").append(name);
    bits &= ~std::exchange(bit, bit << 1);
  }
  if (bits != 0) text += fmt::format("|{:#x}", bits);
  return text.empty() ? text : text.substr(1);
}

}  // namespace

std::string describe_attr(const perf_event_attr& attr) {
  std::string text = fmt::format("type: {}", attr.type);
  if (attr.type < kTypes.size()) text += fmt::format(" ({})", kTypes[attr.type]);
  const auto number = [&](std::string_view name, auto value) {
    if (value != 0) text += fmt::format(", {}: {}", name, value);
  };
  const auto hex = [&](std::string_view name, uint64_t value) {
    if (value != 0) text += fmt::format(", {}: {:#x}", name, value);
  };
  const auto bits = [&](std::string_view name, uint64_t value, std::string_view names) {
    if (value != 0) text += fmt::format(", {}: {}", name, names_of_bits(value, names));
  };
  number("size", attr.size);
  text += attr.config == 0 ? ", config: 0" : fmt::format(", config: {:#x}", attr.config);
  number("{ sample_period, sample_freq }", attr.sample_period);
  bits("sample_type", attr.sample_type, kSampleBits);
  bits("read_format", attr.read_format, kReadBits);

  // The bit fields are read as one word, because older headers lack the later ones.
  Cursor raw({reinterpret_cast<const uint8_t*>(&attr), sizeof(attr)}, std::endian::little);
  raw.seek(offsetof(perf_event_attr, read_format) + sizeof(attr.read_format));
  uint64_t flags = raw.u64();
  for (const std::string_view name : split(kFlags, " ")) {
    const int width = name == "precise_ip" ? 2 : 1;
    number(name, flags & ((1U << width) - 1));
    flags >>= width;
  }
  hex("further flags", flags);

  number("{ wakeup_events, wakeup_watermark }", attr.wakeup_events);
  number("bp_type", attr.bp_type);
  hex("{ bp_addr, config1 }", attr.config1);
  hex("{ bp_len, config2 }", attr.config2);
  bits("branch_sample_type", attr.branch_sample_type, kBranchBits);
  hex("sample_regs_user", attr.sample_regs_user);
  number("sample_stack_user", attr.sample_stack_user);
  number("clockid", attr.clockid);
  hex("sample_regs_intr", attr.sample_regs_intr);
  number("aux_watermark", attr.aux_watermark);
  number("sample_max_stack", attr.sample_max_stack);
  number("aux_sample_size", attr.aux_sample_size);
  number("sig_data", attr.sig_data);
  return text;
}

}  // namespace jitprof::perfdata
