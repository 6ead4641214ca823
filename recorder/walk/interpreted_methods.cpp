#include "recorder/walk/interpreted_methods.h"

#include "base/clock.h"

namespace jitprof::recorder {

bool InterpretedMethods::Known::fits(const unwind::InterpretedFrame& frame) const {
  return (frame.pool_cache == 0 || frame.pool_cache == pool_cache) &&
         (frame.saved_bcp == 0 || frame.saved_bcp - bytecodes <= code_size);
}

uint64_t InterpretedMethods::Known::address_of(const unwind::InterpretedFrame& frame) const {
  const uint64_t bci = (frame.live_bcp - bytecodes < code_size ? frame.live_bcp : frame.saved_bcp) - bytecodes;
  return FrameDefinitions::at_bci(address, bci < code_size ? bci : 0);
}

void InterpretedMethods::begin_batch() {
  checked_in_batch_ = false;
  if (expects_redefinition_ && !known_.empty()) {
    const uint64_t collection = pauses_.latest();
    if (std::exchange(latest_collection_, collection) != collection) ++epoch_;
  }
  if (counter_address_ != 0 || counter_is_absent_) return;
  counter_address_ = jvm_.find_unloaded_class_counter();
  // The counters are made before the first bytecode runs.
  counter_is_absent_ = counter_address_ == 0 && !known_.empty();
}

void InterpretedMethods::notice_unloading() {
  uint64_t count = count_;
  if (counter_address_ != 0) {
    memory_.read_directly(counter_address_, &count, sizeof(count));
  } else {
    count = pauses_.latest();  // Any collection may have unloaded classes.
  }
  checked_in_batch_ = true;
  if (std::exchange(count_, count) == count) return;
  ++epoch_;
  unloading_noticed_at_ = now_ns();
}

uint64_t InterpretedMethods::address_of(const unwind::InterpretedFrame& frame, uint64_t sample_time) {
  if (!checked_in_batch_) notice_unloading();
  const auto found = known_.find(frame.method);
  const bool is_current = found != known_.end() && found->second.epoch == epoch_ && found->second.fits(frame);
  return is_current ? found->second.address_of(frame) : read_anew(frame, sample_time);
}

uint64_t InterpretedMethods::read_anew(const unwind::InterpretedFrame& frame, uint64_t sample_time) {
  const std::optional<hotspot::LiveMethod> live = hotspot::read_method(jvm_, frame.method);
  notice_unloading();
  Known fresh;
  if (live) fresh = {.bytecodes = live->bytecodes, .pool_cache = live->pool_cache, .code_size = live->facts.code_size};
  if (!live || !fresh.fits(frame)) {
    return definitions_.marker(memory_.failure() != 0 ? "[unnamed: interpreted, and the JVM had exited]"
                                                      : "[unnamed: interpreted, and its class was unloaded]");
  }
  fresh.address = definitions_.method(live->facts);

  const bool follows_unloading = sample_time > unloading_noticed_at_;
  // A class that was running cannot be freed until a later collection pause has ended.
  const bool follows_last_pause = sample_time > pauses_.latest();
  const auto earlier = known_.find(frame.method);
  const bool is_same_as_before = earlier != known_.end() && earlier->second.address == fresh.address;
  if (!follows_unloading && !follows_last_pause && !is_same_as_before) {
    return definitions_.marker("[unnamed: interpreted, while classes were unloaded]");
  }
  fresh.epoch = follows_unloading ? epoch_ : 0;
  known_[frame.method] = fresh;
  return fresh.address_of(frame);
}

}  // namespace jitprof::recorder
