#pragma once

#include <set>
#include <unordered_set>

#include "perfdata/writer.h"
#include "recorder/output/output_place.h"
#include "recorder/stream.h"

namespace jitprof::recorder {

/// The pipeline's last stage. It encodes samples anew, under attrs of its own, and keeps the list of build ids.
class FileWriter final : public Stage {
 public:
  struct Counts {
    uint64_t samples = 0;
    uint64_t lost = 0;
    uint64_t throttled = 0;
  };

  FileWriter(const OutputPlace& place, const std::vector<perfdata::Event>& kernel_events, perfdata::Features features,
             int compression_level);

  void on_sample(uint32_t event, const perfdata::Sample& sample) override;
  void on_record(Bytes record) override;

  /// After all records up to some time.
  void end_round();
  void checkpoint() { writer_.checkpoint(); }

  /// For jitdump::Summary::kernel_symbols.
  std::string sampled_kernel_symbols() const;

  const Counts& counts() const { return counts_; }

 private:
  void describe_kernel();
  void note_build_id(const perfdata::Mmap& mapping);
  void append_encoded();

  std::vector<perfdata::Event> events_;
  perfdata::Writer writer_;
  Encoder encoded_;
  std::set<std::string, std::less<>> identified_files_;
  std::unordered_set<uint64_t> kernel_addresses_;
  uint64_t kernel_text_ = 0;
  bool round_is_empty_ = true;
  Counts counts_;
};

}  // namespace jitprof::recorder
