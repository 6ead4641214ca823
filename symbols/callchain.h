#pragma once

#include "perfdata/records.h"

namespace jitprof::symbols {

enum class AddressSpace : uint8_t { kUser, kKernel, kGuest };

/// An address inside the instruction that ran or that made a call, never a return address.
struct CodeAddress {
  uint64_t value = 0;
  AddressSpace space = AddressSpace::kUser;
  bool is_call = false;  ///< the recording has the return address, value + 1
};

constexpr AddressSpace space_of_cpu_mode(uint16_t misc) {
  switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_USER:
    case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
      return AddressSpace::kUser;
    case PERF_RECORD_MISC_KERNEL:
      return AddressSpace::kKernel;
    default:
      return AddressSpace::kGuest;
  }
}

constexpr AddressSpace space_of_context(uint64_t marker) {
  if (marker == PERF_CONTEXT_USER) return AddressSpace::kUser;
  return marker == PERF_CONTEXT_KERNEL ? AddressSpace::kKernel : AddressSpace::kGuest;
}

inline CodeAddress leaf_of(const perfdata::Sample& sample) { return {sample.ip, space_of_cpu_mode(sample.misc)}; }

/// The bytes that, with the leaf's address space, decide all that for_each_address() gives after leaf_of().
/// Nullopt if the sample has no chain, or one that does not open with its leaf.
inline std::optional<Bytes> callers_of(const perfdata::Sample& sample) {
  const perfdata::Words& chain = sample.callchain;
  if (chain.size() < 2 || sample.ip == 0 || !perfdata::is_context_marker(chain[0]) ||
      space_of_context(chain[0]) != leaf_of(sample).space || perfdata::is_context_marker(chain[1])) {
    return std::nullopt;
  }
  return chain.bytes().subspan(2 * sizeof(uint64_t));
}

/// Calls `visit(CodeAddress)` for each frame of the sample, leaf first, and at least once.
/// This is the one place where return addresses get their minus one.
template <typename Visitor>
void for_each_address(const perfdata::Sample& sample, Visitor visit) {
  const CodeAddress leaf = leaf_of(sample);
  AddressSpace space = leaf.space;
  bool opens_context = true;
  bool has_leaf = false;
  size_t count = 0;
  for (const uint64_t entry : sample.callchain) {
    // User space comes last. After it, what looks like another context is a stray number from a frame-pointer walk.
    // Only a wall sample's state, which is alone in its context, stands before the kernel's frames.
    const bool follows_state = ++count == 3 && entry == PERF_CONTEXT_KERNEL;
    const bool is_stray = has_leaf && space == AddressSpace::kUser && entry != PERF_CONTEXT_USER && !follows_state;
    if (perfdata::is_context_marker(entry) && !is_stray) {
      space = space_of_context(entry);
      opens_context = true;
      continue;
    }
    // A zero return address is how a thread's outermost frame says that it has no caller.
    if (entry == 0 && !opens_context) continue;
    // A precise event's ip is truer than the chain's first entry, and a chain can leave out the leaf's context.
    const bool stands_for_leaf = !has_leaf && sample.ip != 0 && space == leaf.space;
    if (!has_leaf && sample.ip != 0) visit(leaf);
    if (!stands_for_leaf) visit(CodeAddress{opens_context ? entry : entry - 1, space, !opens_context});
    opens_context = false;
    has_leaf = true;
  }
  if (!has_leaf) visit(leaf);
}

}  // namespace jitprof::symbols
