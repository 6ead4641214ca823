#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitprof::recorder {

/// The limits of this process's cgroups, which it may share with the service that it watches.
class ContainerLimits {
 public:
  ContainerLimits();

  /// The bytes that can still be used before the kernel must kill; nullopt if there is no limit.
  std::optional<uint64_t> memory_headroom() const;
  /// In CPUs; nullopt if there is no limit.
  std::optional<double> cpu_quota() const { return cpu_quota_; }

 private:
  struct MemoryLimit {
    std::string folder;
    bool is_version_1;
    uint64_t bytes;
  };

  void read_group(const std::string& folder, std::string_view controller);

  std::vector<MemoryLimit> memory_limits_;
  std::optional<double> cpu_quota_;
};

}  // namespace jitprof::recorder
