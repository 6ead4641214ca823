#include "agent/size_cap.h"

namespace jitprof::agent {
namespace {

/// About 30,000 methods. javac has a third as many.
constexpr uint64_t kMostMethodBytes = 4 << 20;

}  // namespace

SizeCap::SizeCap(DumpFolder folder, uint64_t max_size)
    : folder_(std::move(folder)), max_size_(max_size), due_at_(usual_limit()) {}

size_t SizeCap::method_allowance() const { return std::min(kMostMethodBytes, max_size_ / 64); }

uint64_t SizeCap::size_with(const DumpFiles& files, uint64_t added) {
  return size_of(files.dump) + size_of(files.side) + added;
}

int SizeCap::renew(DumpFiles& files, uint64_t dump_time, GenerationCopier::Interlude interlude, void* owner) {
  GenerationCopier copier(files, interlude, owner);
  if (const int error = copier.survey(usual_limit() / 2, usual_limit() / 16)) return error;
  if (copier.horizon() != 0) {
    complete_from_ = std::max(complete_from_, copier.horizon());
    const jitdump::SideHeader header{
        .pid = static_cast<uint32_t>(getpid()), .dump_time = dump_time, .complete_from = complete_from_};
    DumpFiles next;
    int error = folder_.create_next(next) ? copier.copy_to(next, header) : errno;
    if (error == 0 && !folder_.switch_to(next, files)) error = errno;
    if (error != 0) {
      folder_.remove_next();
      return error;
    }
  }
  plan_next_renewal(size_with(files, 0));
  return 0;
}

// The files always grow by a quarter first, so a byte is copied five times at most, on average.
void SizeCap::plan_next_renewal(uint64_t size) {
  due_at_ = std::max(usual_limit(), size + size / 4);
  if (due_at_ == usual_limit() || std::exchange(has_warned_, true)) return;
  dprintf(STDERR_FILENO,
          "jitprof agent: live code takes %lu kB, too much to renew the dump within maxsize. "
          "All of it stays named, so the files may outgrow the limit; give maxsize four times that much.\n",
          size >> 10);
}

}  // namespace jitprof::agent
