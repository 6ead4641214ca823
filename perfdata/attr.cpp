#include "perfdata/attr.h"

namespace jitprof::perfdata {
namespace {

constexpr size_t kKnownAttrSize = 128;
using AttrBytes = std::array<uint8_t, kKnownAttrSize>;

uint8_t reverse_bits(uint8_t byte) {
  uint8_t reversed = 0;
  for (int bit = 0; bit < 8; ++bit) reversed |= (byte >> bit & 1) << (7 - bit);
  return reversed;
}

/// Converts to or from the other byte order.
void swap_attr(AttrBytes& attr) {
  // The sizes of the struct's members in order. Its bit fields fill each byte from the other end on the other machine.
  constexpr size_t kBitFields = 0;
  constexpr std::array<size_t, 22> kMembers = {4, 4, 8, 8, 8, 8, kBitFields, 4, 4, 8, 8,
                                               8, 8, 4, 4, 8, 4, 2,          2, 4, 4, 8};
  uint8_t* member = attr.data();
  for (const size_t size : kMembers) {
    uint8_t* end = member + (size == kBitFields ? sizeof(uint64_t) : size);
    if (size == kBitFields) {
      std::transform(member, end, member, reverse_bits);
    } else {
      std::reverse(member, end);
    }
    member = end;
  }
}

}  // namespace

Event decode_attr(Bytes encoded, std::endian order) {
  AttrBytes known{};
  const size_t known_size = std::min(encoded.size(), known.size());
  std::copy_n(encoded.begin(), known_size, known.begin());
  if (order != std::endian::native) swap_attr(known);
  Event event;
  std::memcpy(&event.attr, known.data(), std::min(sizeof(event.attr), known.size()));
  const Bytes extension = encoded.subspan(known_size);
  if (std::ranges::any_of(extension, [](uint8_t byte) { return byte != 0; })) {
    event.attr_extension.assign(extension.begin(), extension.end());
  }
  return event;
}

size_t encoded_attr_size(const std::vector<Event>& events) {
  size_t extension = 0;
  for (const Event& event : events) extension = std::max(extension, event.attr_extension.size());
  return kKnownAttrSize + align_up(extension, sizeof(uint64_t));
}

void encode_attr(Encoder& out, const Event& event, size_t size) {
  perf_event_attr attr = event.attr;
  attr.size = size;
  AttrBytes known{};
  std::memcpy(known.data(), &attr, std::min(sizeof(attr), known.size()));
  if (out.order() != std::endian::native) swap_attr(known);
  out.bytes(known);
  out.bytes(event.attr_extension);
  out.zeros(size - known.size() - event.attr_extension.size());
}

}  // namespace jitprof::perfdata
