#pragma once

// What libFuzzer feeds. The ordinary tests run the same code on the seeds and on earlier findings.

#include <string>
#include <string_view>
#include <vector>

namespace jitprof::test {

/// A recording with its dump and side file, one of which is replaced by the input.
class FuzzTarget {
 public:
  /// `name` is perfdata, jitdump, side or perfmap. All files go into `folder`. Throws Error.
  FuzzTarget(std::string_view name, std::string folder);

  const std::vector<std::string>& seeds() const { return seeds_; }

  /// Takes the files through the readers, the profile and inject. Returns how many frames have a name.
  /// An Error is a proper answer, and gives 0.
  size_t run(std::string_view input) const;

 private:
  void write(std::string_view name, std::string_view content) const;
  void read_every_part_of_the_dump() const;

  std::string folder_;
  std::string_view input_name_;
  std::vector<std::string> seeds_;
};

}  // namespace jitprof::test
