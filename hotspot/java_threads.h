#pragma once

#include <functional>

#include "hotspot/jvm.h"

namespace jitprof::hotspot {

struct JavaThread {
  uint32_t tid;      ///< in the JVM's pid namespace
  uint64_t address;  ///< a JavaThread*
  std::string name;  ///< UTF-8; empty if it was not wanted, or cannot be read safely
};

/// The VM's Java threads, with their whole names. The kernel keeps only 15 bytes of each.
class JavaThreads {
 public:
  explicit JavaThreads(const Jvm& jvm);

  std::vector<JavaThread> read(const std::function<bool(uint32_t tid)>& wants_name);

 private:
  const Jvm* jvm_;
};

}  // namespace jitprof::hotspot
