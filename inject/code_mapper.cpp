#include "inject/code_mapper.h"

#include <sys/mman.h>

#include <ranges>

#include "inject/image.h"
#include "perfdata/record_encoder.h"
#include "symbols/callchain.h"

namespace jitprof::inject {
namespace {

constexpr unsigned kCacheBits = 15;
/// The kernel has the upper half of the addresses.
constexpr uint64_t kUserLimit = uint64_t{1} << 63;

}  // namespace

CodeMapper::CodeMapper(const perfdata::Recording& recording, symbols::ProcessTable& processes, ImageStore& images)
    : recording_(recording), processes_(processes), images_(images) {}

void CodeMapper::prepare_for(const perfdata::Record& record, Encoder& out) {
  const perf_event_attr& attr = recording_.events()[record.event].attr;
  const std::endian order = recording_.order();
  processes_.apply(record);
  switch (record.type) {
    case PERF_RECORD_SAMPLE:
      return prepare_for_sample(checked(perfdata::decode_sample(record.bytes, attr, order), recording_, record), attr,
                                out);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      return follow_mapping(checked(perfdata::decode_mmap(record.bytes, order), recording_, record));
    case PERF_RECORD_FORK:
      return follow_fork(checked(perfdata::decode_task(record.bytes, order), recording_, record));
    case PERF_RECORD_EXIT:
      return follow_exit(checked(perfdata::decode_task(record.bytes, order), recording_, record));
    default:
      // COMM too: perf keeps a process's mappings when it calls exec.
      return;
  }
}

void CodeMapper::show(View& view, const perfdata::Mmap& mmap, Shown shown) {
  const uint64_t end = mmap.address + mmap.size;
  view.for_each_in(mmap.address, end, [&](const View::Range& hidden) { overwrites_ += hidden.value.code != nullptr; });
  view.assign(mmap.address, end, shown);
}

// When the code cache grows, the kernel reports all of it as mapped anew, which hides every image in it.
void CodeMapper::follow_mapping(const perfdata::Mmap& mmap) {
  if (symbols::space_of_cpu_mode(mmap.misc) != symbols::AddressSpace::kUser) return;
  // An earlier image with no dump is all that is known of its code, for our resolver as for perf.
  const bool is_earlier_image =
      symbols::is_image_path(mmap.path) && processes_.process(mmap.pid).images.find(mmap.address) == nullptr;
  if (!is_earlier_image && !views_.contains(mmap.pid)) return;
  show(views_[mmap.pid], mmap, {.is_earlier_image = is_earlier_image});
}

void CodeMapper::follow_fork(const perfdata::Task& task) {
  if (task.pid == task.parent_pid) return;
  overwrites_ += views_.erase(task.pid);
  const auto parent = views_.find(task.parent_pid);
  if (parent != views_.end() && !task.synthesized) views_.emplace(task.pid, parent->second);
}

// A JVM can start many commands, and each has a copy of its view.
void CodeMapper::follow_exit(const perfdata::Task& task) {
  if (task.pid == task.tid && processes_.process(task.pid).dumps.empty()) views_.erase(task.pid);
}

const symbols::JitHit& CodeMapper::resolve(const perfdata::Sample& sample, uint32_t version, uint64_t address) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  CachedHit& cached = cache_[(address + version) * kGoldenRatio >> (64 - kCacheBits)];
  if (cached.address != address || cached.version != version || sample.time < cached.found_at ||
      sample.time >= cached.hit.holds_until) {
    cached = {address, sample.time, version, processes_.jit_code_at(sample.pid, sample.time, address)};
  }
  return cached.hit;
}

uint64_t CodeMapper::collect_lookups(const perfdata::Sample& sample, const symbols::Process& process) {
  cache_.resize(size_t{1} << kCacheBits);
  lookups_.clear();
  uint64_t until = symbols::kForever;
  const auto add = [&](uint64_t address, bool is_call) {
    if (address >= kUserLimit) return;
    const symbols::JitHit& hit = resolve(sample, process.version, address);
    until = std::min(until, hit.holds_until);
    if (until != 0 && hit.code == nullptr && process.file_at(address) == nullptr) until = 0;
    // perf looks up a return address as it is. One that lies past its code is mapped to the call's last byte.
    const bool is_past_end = is_call && hit.code != nullptr && address + 1 == hit.start + hit.code->load->code.size();
    lookups_.push_back({address + is_call, {hit.code, hit.start + is_past_end}, is_past_end});
  };
  symbols::for_each_address(sample, [&](symbols::CodeAddress address) {
    if (address.space == symbols::AddressSpace::kUser) add(address.value, address.is_call);
  });
  for (size_t word = 0; word < sample.branches.size(); word += perfdata::kWordsPerBranch) {
    add(sample.branches[word], false);
    add(sample.branches[word + 1], false);
  }
  // perf unwinds a copied stack only when it reads it, and any word of it may turn out to be a frame.
  for (const uint64_t word : sample.user_registers.values) add(word, false);
  for (const uint64_t word : perfdata::Words(sample.user_stack, recording_.order())) add(word, false);
  return until;
}

CodeMapper::Settled* CodeMapper::settled_for(const perfdata::Sample& sample, const symbols::Process& process) {
  if (!sample.branches.empty() || !sample.user_registers.values.empty() || !sample.user_stack.empty()) return nullptr;
  const std::optional<symbols::CallersKey> key = symbols::callers_key_of(sample, process.version, sample.ip);
  return key ? &settled_[*key] : nullptr;
}

perfdata::Mmap CodeMapper::mapping_for(const Lookup& lookup, const View& view, bool only_its_byte) {
  uint64_t start = lookup.address;
  uint64_t end = lookup.address + 1;
  if (!only_its_byte && lookup.wanted.code != nullptr) {
    start = lookup.wanted.start;
    end = start + mapped_size_of(*lookup.wanted.code->load);
  } else if (!only_its_byte) {
    const View::Range& stale = *view.find(lookup.address);
    start = stale.start;
    end = stale.end;
  }
  return {.address = start,
          .size = end - start,
          .file_offset = lookup.wanted.code != nullptr ? kTextOffset + (start - lookup.wanted.start) : start,
          .protection = PROT_READ | PROT_EXEC,
          .flags = MAP_PRIVATE};
}

void CodeMapper::prepare_for_sample(const perfdata::Sample& sample, const perf_event_attr& attr, Encoder& out) {
  const symbols::Process& process = processes_.process(sample.pid);
  if (process.dumps.empty() && !views_.contains(sample.pid)) return;
  Settled* settled = settled_for(sample, process);
  if (settled != nullptr && settled->overwrites == overwrites_ && settled->from <= sample.time &&
      sample.time < settled->until)
    return;
  View& view = views_[sample.pid];
  const uint64_t until = collect_lookups(sample, process);
  // Code can lie inside other code, so one frame's mapping may hide another frame. A second pass mends that.
  // The leaf comes last, so that it wins.
  for (const bool is_second_pass : {false, true}) {
    const size_t size_before = out.size();
    for (const Lookup& lookup : std::views::reverse(lookups_)) {
      const View::Range* range = view.find(lookup.address);
      if ((range != nullptr ? range->value : Shown{}) == lookup.wanted) continue;
      const std::string path = lookup.wanted.code != nullptr ? images_.add_image(*lookup.wanted.code) : "//anon";
      perfdata::Mmap mmap = mapping_for(lookup, view, is_second_pass || lookup.only_its_byte);
      mmap.pid = sample.pid;
      mmap.tid = sample.tid;
      mmap.path = path;
      // With the sample's own time: perf keeps the file's order among equal times.
      perfdata::encode_mmap(out, attr, mmap,
                            {sample.pid, sample.tid, sample.time, sample.id, sample.stream_id, sample.cpu});
      show(view, mmap, lookup.wanted);
    }
    if (out.size() != size_before) continue;
    if (settled != nullptr) *settled = {sample.time, until, overwrites_};
    break;
  }
}

}  // namespace jitprof::inject
