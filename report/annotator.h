#pragma once

#include <map>

#include "profile/code_profile.h"
#include "report/annotation.h"

namespace jitprof::report {

/// Makes annotations, which are valid as long as the profile and the sources.
class Annotator {
 public:
  /// An instruction is hot with `percent_limit` of the method's or region's weight. The hottest always is.
  Annotator(profile::CodeProfile& code, SourceFinder& sources, double percent_limit);

  // Both take an event that has samples.

  /// Each sample with the method on its stack counts once, at the innermost activation.
  Annotation annotate(symbols::FrameId method, uint32_t event);
  /// The few runs of sampled instructions that hold most samples, among frames that `filter` selects.
  /// Reads no library's DWARF.
  Annotation hottest_regions(uint32_t event, const profile::Filter& filter);

 private:
  struct SpotCost {
    Cost cost;
    std::map<std::string_view, uint64_t> callees;
  };
  /// By spot, in one piece of code.
  using SpotCosts = std::map<uint32_t, SpotCost>;

  std::map<uint32_t, SpotCosts> costs_by_code(const symbols::Frame& method, uint32_t event) const;
  void add_to_source(const symbols::Frame& method, const profile::Spot& spot, Cost& cost, Annotation& annotation);
  Listing outline_of(const SpotCosts& costs) const;
  uint64_t hot_weight_of(uint64_t whole, uint64_t hottest) const;
  void add_instructions(const SpotCosts& costs, bool reads_dwarf, Listing& listing);
  std::vector<AnnotatedInstruction> instructions_of(uint32_t code_number, const SpotCosts& costs);
  std::string name_of_target(const profile::SampledCode& code, uint64_t target);
  const SourceText* source_of(const symbols::Frame& frame, const profile::SampledCode& code);
  std::string_view libjvm_of(const profile::SampledCode& code);

  profile::CodeProfile& code_;
  SourceFinder& sources_;
  double percent_limit_;
  std::map<MethodName, std::vector<Compilation>> compilations_;
  std::map<std::pair<const symbols::Resolver*, uint32_t>, std::string_view> libjvms_;
};

}  // namespace jitprof::report
