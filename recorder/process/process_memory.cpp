#include "recorder/process/process_memory.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

namespace jitprof::recorder {

bool ProcessMemory::read_directly(uint64_t address, void* out, size_t size) {
  if (!file_ && failure_ == 0) {
    file_ = Descriptor(open(fmt::format("/proc/{}/mem", pid_).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) failure_ = errno == ENOENT ? ESRCH : errno;
  }
  if (!file_ && borrow_ && (file_ = borrow_())) failure_ = 0;
  if (failure_ != 0) return false;
  const ssize_t count = pread(file_.get(), out, size, static_cast<off_t>(address));
  if (count == 0 && size != 0) failure_ = ESRCH;
  return count == static_cast<ssize_t>(size);
}

bool ProcessMemory::read(uint64_t address, void* out, size_t size) {
  if (size > kBlockSize) return read_directly(address, out, size);
  blocks_.resize(kBlockCount);
  for (auto* next = static_cast<uint8_t*>(out); size > 0;) {
    const size_t offset = address % kBlockSize;
    Block& block = blocks_[address / kBlockSize % kBlockCount];
    if (block.generation != generation_ || block.address != address - offset) {
      block.address = address - offset;
      block.generation = read_directly(block.address, block.bytes.data(), kBlockSize) ? generation_ : 0;
      if (block.generation == 0) return false;
    }
    const size_t count = std::min(size, kBlockSize - offset);
    std::memcpy(next, &block.bytes[offset], count);
    next += count;
    address += count;
    size -= count;
  }
  return true;
}

}  // namespace jitprof::recorder
