#pragma once

#include "perfdata/metadata.h"
#include "recorder/agent_hub.h"
#include "recorder/live_process.h"
#include "symbols/process_table.h"

namespace jitprof::recorder {

/// The stage that replaces a sample's registers and stack bytes with a callchain. Nothing after it sees those bytes.
class StackWalker final : public Stage {
 public:
  StackWalker(const std::vector<perfdata::Event>& events, const std::string& jit_folder, const AgentHub& agents,
              std::vector<std::string>& notes, Stage& next);

  /// Before records that were all made before this call.
  void begin_batch() { ++batch_; }

  void on_sample(uint32_t event, const perfdata::Sample& sample) override;
  void on_record(Bytes record) override;

  /// Writes the definitions of the frames so far. Throws Error.
  void flush();
  void finish();

 private:
  struct Entry {
    std::unique_ptr<LiveProcess> process;
    uint64_t batch = 0;
  };

  Entry& entry_of(uint32_t pid);
  void retire(uint32_t pid);
  void on_task(uint32_t type, const perfdata::Task& task);
  static std::optional<symbols::ElfFile> save_library(const perfdata::Mmap& mapping, const std::string& path);
  const unwind::CallFrameTable* table_of(const perfdata::Mmap& mapping);

  const std::vector<perfdata::Event>& events_;
  std::string jit_folder_;
  const AgentHub& agents_;
  std::vector<std::string>& notes_;
  Stage& next_;
  DefinitionContext context_;
  std::map<symbols::FileIdentity, std::unique_ptr<unwind::CallFrameTable>> tables_;
  boost::unordered_flat_map<uint32_t, Entry> processes_;
  unwind::Walker walker_;
  std::vector<uint64_t> chain_;
  uint64_t batch_ = 0;
};

}  // namespace jitprof::recorder
