#include "recorder/events/kernel_ring.h"

#include <sys/mman.h>

#include <atomic>

#include "perfdata/records.h"

namespace jitprof::recorder {
namespace {

/// Most stacks are shorter.
constexpr size_t kPrefetchSize = 8192;
constexpr size_t kCacheLineSize = 64;

size_t page_size() { return sysconf(_SC_PAGESIZE); }

}  // namespace

std::optional<KernelRing> KernelRing::map(const Descriptor& event, size_t size) {
  void* start = mmap(nullptr, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (start == MAP_FAILED) return std::nullopt;
  return KernelRing(static_cast<perf_event_mmap_page*>(start), size);
}

KernelRing::KernelRing(KernelRing&& other) noexcept
    : control_(std::exchange(other.control_, nullptr)), size_(other.size_) {}

KernelRing::~KernelRing() {
  if (control_ != nullptr) munmap(control_, page_size() + size_);
}

Bytes KernelRing::front() {
  // Acquire: pairs with the kernel's barrier between a record's bytes and the head.
  if (!front_.empty() || std::atomic_ref(control_->data_head).load(std::memory_order_acquire) == control_->data_tail) {
    return front_;
  }
  const Bytes data(reinterpret_cast<const uint8_t*>(control_) + control_->data_offset, size_);
  const Bytes to_end = data.subspan(control_->data_tail & (size_ - 1));
  // Records are multiples of 8 bytes, so a header never wraps.
  const size_t size = perfdata::header_of(to_end).size;
  // Another CPU wrote it, and a stack walk reads it in jumps that no hardware prefetcher follows.
  for (size_t offset = 0; offset < std::min({kPrefetchSize, size, to_end.size()}); offset += kCacheLineSize) {
    __builtin_prefetch(&to_end[offset]);
  }
  if (size <= to_end.size()) return front_ = to_end.first(size);
  joined_.assign(to_end.begin(), to_end.end());
  joined_.insert(joined_.end(), data.begin(), data.begin() + (size - to_end.size()));
  return front_ = joined_;
}

double KernelRing::take_fill() {
  const uint64_t tail = control_->data_tail;
  return static_cast<double>(tail - std::exchange(counted_until_, tail)) / static_cast<double>(size_);
}

void KernelRing::pop() {
  // Release: the kernel may overwrite the record only after we have read it.
  std::atomic_ref(control_->data_tail).store(control_->data_tail + front_.size(), std::memory_order_release);
  front_ = {};
}

}  // namespace jitprof::recorder
