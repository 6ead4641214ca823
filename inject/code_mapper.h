#pragma once

#include <unordered_map>

#include "base/encoder.h"
#include "inject/image_store.h"
#include "symbols/caller_cache.h"
#include "symbols/process_table.h"

namespace jitprof::inject {

/// Makes perf see what our resolver sees. perf knows only that the latest mapping of an address wins, so this follows
/// perf's view of each process, and corrects it just before a sample for which it is wrong.
class CodeMapper {
 public:
  CodeMapper(const perfdata::Recording& recording, symbols::ProcessTable& processes, ImageStore& images);

  /// Takes each record in time order, and appends to `out` the MMAP2 records that must come before it.
  void prepare_for(const perfdata::Record& record, Encoder& out);

 private:
  /// What perf has mapped: a piece of code that starts at `start`, or no image of ours.
  struct Shown {
    const symbols::JitCode* code = nullptr;
    uint64_t start = 0;
    bool is_earlier_image = false;  ///< one that the input maps, because it was injected before

    bool operator==(const Shown&) const = default;
  };
  using View = symbols::AddressMap<Shown>;

  /// An address that perf will look up, and what it should find.
  struct Lookup {
    uint64_t address;
    Shown wanted;
    bool only_its_byte = false;
  };

  struct CachedHit {
    uint64_t address = 0;
    uint64_t found_at = 0;
    uint32_t version = 0;
    symbols::JitHit hit;
  };

  /// When perf's view was right for all of a callchain.
  struct Settled {
    uint64_t from = 0;
    uint64_t until = 0;
    uint64_t overwrites = 0;
  };

  void show(View& view, const perfdata::Mmap& mmap, Shown shown);
  Settled* settled_for(const perfdata::Sample& sample, const symbols::Process& process);
  void follow_mapping(const perfdata::Mmap& mmap);
  void follow_fork(const perfdata::Task& task);
  void follow_exit(const perfdata::Task& task);
  void prepare_for_sample(const perfdata::Sample& sample, const perf_event_attr& attr, Encoder& out);
  /// Returns the time until which they hold, or 0 if they may change when other code is mapped.
  uint64_t collect_lookups(const perfdata::Sample& sample, const symbols::Process& process);
  const symbols::JitHit& resolve(const perfdata::Sample& sample, uint32_t version, uint64_t address);
  static perfdata::Mmap mapping_for(const Lookup& lookup, const View& view, bool only_its_byte);

  const perfdata::Recording& recording_;
  symbols::ProcessTable& processes_;
  ImageStore& images_;
  std::unordered_map<uint32_t, View> views_;
  std::vector<CachedHit> cache_;
  std::vector<Lookup> lookups_;
  symbols::CallerCache<Settled> settled_;
  /// How often an image was hidden in some view.
  uint64_t overwrites_ = 0;
};

}  // namespace jitprof::inject
