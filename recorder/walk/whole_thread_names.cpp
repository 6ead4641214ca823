#include "recorder/walk/whole_thread_names.h"

#include "base/clock.h"
#include "perfdata/record_encoder.h"
#include "recorder/short_name_filter.h"

namespace jitprof::recorder {
namespace {

/// The kernel hears nothing when one thread renames another.
constexpr uint64_t kNameLifetime = 10 * kNsPerSecond;
/// Reading takes at most one part in this many of one CPU, and may be this far in debt.
constexpr uint64_t kReadShare = 500;
constexpr uint64_t kReadCredit = 5 * kNsPerMs * kReadShare;

}  // namespace

void WholeThreadNames::read() {
  const uint64_t cpu_before = now_ns(CLOCK_THREAD_CPUTIME_ID);
  ids_.expect_new_threads();
  const auto is_wanted = [&](uint32_t inner_id) {
    const auto found = known_.find(ids_.ours(inner_id));
    return found == known_.end() || found->second.is_wanted;
  };
  for (const hotspot::JavaThread& thread : threads_.read(is_wanted)) {
    const uint32_t tid = thread.name.empty() ? 0 : ids_.ours(thread.tid);
    if (tid == 0) continue;
    Known& known = known_[tid];
    const bool fits = context_.time > known.start_holds_until || thread.name.starts_with(known.start);
    if (!fits || std::exchange(known.name, thread.name) == thread.name) continue;
    Encoder record;
    perfdata::encode_comm(record, context_.attr, {.pid = pid_, .tid = tid, .name = thread.name},
                          {.pid = pid_, .tid = tid, .time = context_.time - 1});
    context_.next.on_record(record.view());
  }
  for (auto& [tid, known] : known_) {
    if (std::exchange(known.is_wanted, false)) known.fresh_until = context_.time + kNameLifetime;
  }
  next_read_ = std::max(next_read_, context_.time) + (now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * kReadShare;
}

void WholeThreadNames::before_sample(uint32_t tid) {
  Known& known = known_[tid];
  known.is_wanted |= context_.time > known.fresh_until;
  if (known.is_wanted && next_read_ < context_.time + kReadCredit) read();
}

void WholeThreadNames::on_short_name(uint32_t tid, std::string_view name) {
  if (name == launcher_) return forget(tid);
  const uint64_t until = now_ns() + kNameLifetime;
  known_[tid] = {.start = std::string(name),
                 .start_holds_until = until,
                 .fresh_until = until,
                 .is_wanted = name.size() >= kKernelNameSize};
}

}  // namespace jitprof::recorder
