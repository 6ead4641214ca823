#include "hotspot/code_heaps.h"

#include <algorithm>

namespace jitprof::hotspot {
namespace {

constexpr uint8_t kFreeSegment = 0xFF;
/// A hop covers up to 254 segments, fewer where blocks were merged. The limit only stops a walk through garbage.
constexpr int kMaxHops = 4096;

}  // namespace

CodeHeaps::CodeHeaps(Memory& memory, const VmLayout& layout) {
  if (!layout.heap_memory || !layout.heap_segment_map || !layout.block_used) return;
  if (const uint64_t only_heap = memory.static_field(layout.code_heap)) add(memory, layout, only_heap);
  if (const uint64_t list = memory.static_field(layout.code_heaps)) {
    const uint64_t items = memory.field(list, layout.list_items);
    const uint64_t length = std::min<uint64_t>(memory.field(list, layout.list_length), heaps_.size() - count_);
    for (uint64_t i = 0; i < length; ++i) add(memory, layout, memory.value(items + 8 * i));
  }
}

void CodeHeaps::add(Memory& memory, const VmLayout& layout, uint64_t heap) {
  const Heap found{.start = memory.field(heap + layout.heap_memory.offset, layout.space_start),
                   .end = memory.field(heap + layout.heap_memory.offset, layout.space_end),
                   .segment_map = memory.field(heap + layout.heap_segment_map.offset, layout.space_start),
                   .log2_segment_size = static_cast<uint32_t>(memory.field(heap, layout.heap_log2_segment_size))};
  if (found.start != 0 && found.segment_map != 0 && found.log2_segment_size < 32) heaps_[count_++] = found;
}

// Each segment's byte says how far back its block starts.
uint64_t CodeHeaps::find_blob(Memory& memory, const VmLayout& layout, uint64_t address) const {
  const Heap* heap = heap_of(address);
  if (heap == nullptr) return 0;
  uint64_t segment = (address - heap->start) >> heap->log2_segment_size;
  for (int hop = 0; hop < kMaxHops; ++hop) {
    uint8_t back = 0;
    if (!memory.read(heap->segment_map + segment, &back, 1) || back == kFreeSegment || back > segment) return 0;
    if (back == 0) {
      const uint64_t block = heap->start + (segment << heap->log2_segment_size);
      return memory.field(block, layout.block_used) != 0 ? block + layout.block_header_size : 0;
    }
    segment -= back;
  }
  return 0;
}

}  // namespace jitprof::hotspot
