#pragma once

#include "agent/record_reader.h"
#include "agent/survivors.h"
#include "base/encoder.h"
#include "jitdump/dump_files.h"
#include "jitdump/side_records.h"

namespace jitprof::agent {

/// Makes the next generation of a dump and its side file from the present one alone, so the JVM takes no part.
/// Records keep their times and indexes, so what is kept means the same to every reader.
class GenerationCopier {
 public:
  /// Called every so often. It may append to the files, and returns false to cancel the copy.
  using Interlude = bool (*)(void* owner);

  GenerationCopier(const jitdump::DumpFiles& files, Interlude interlude, void* owner);

  /// Chooses what to keep; see find_horizon(). Like copy_to(), it returns 0 or the errno value, such as ECANCELED.
  int survey(uint64_t room, uint64_t least_history);
  /// The time before which code that is gone is dropped. 0 if none is, so that a copy would gain nothing.
  uint64_t horizon() const { return horizon_; }
  int copy_to(const jitdump::DumpFiles& next, const jitdump::SideHeader& header);

 private:
  template <typename Visit>
  void read(const Descriptor& file, uint64_t start, uint64_t end, Visit visit);
  template <typename VisitCode, typename VisitOther>
  void read_side(VisitCode visit_code, VisitOther visit_other);
  void require(bool holds, int error);
  bool keeps(const WrittenCode& code) const { return code.gone_at >= horizon_; }
  void drain(const Descriptor& file, size_t least_size);

  void survey_dump();
  void survey_side();
  template <typename Visit>
  void for_each_method(jitdump::DescribedCode& code, Visit visit);
  void renumber_methods();
  void copy_side(const Descriptor& next);
  void copy_dump(const Descriptor& next);
  void copy_latest(const Descriptor& file, uint64_t start, const Descriptor& next);

  const jitdump::DumpFiles& files_;
  Interlude interlude_;
  void* owner_;
  const uint64_t dump_end_;
  const uint64_t side_end_;
  int error_ = 0;
  uint64_t horizon_ = 0;
  /// In the order of both files.
  PodVector<WrittenCode> code_;
  /// For each method of the side file, its next number, or kNone if it is dropped.
  PodVector<uint32_t> numbers_;
  /// The methods since the latest restart all keep their numbers, which the JVM's threads still use.
  uint32_t first_current_method_ = 0;

  PodVector<jitdump::Scope> scopes_;
  PodVector<jitdump::ScopeRange> ranges_;
  Encoder out_;
};

/// How much has been written to it.
inline uint64_t size_of(const Descriptor& file) { return std::max<off_t>(lseek(file.get(), 0, SEEK_CUR), 0); }

}  // namespace jitprof::agent
