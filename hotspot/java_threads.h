#pragma once

#include <functional>
#include <span>

#include "hotspot/heap_reader.h"

namespace jitprof::hotspot {

struct JavaThread {
  uint32_t tid;      ///< in the JVM's pid namespace
  uint64_t address;  ///< a JavaThread*
  std::string name;  ///< UTF-8; empty if it was not wanted, or cannot be read safely
};

/// The VM's Java threads, with their whole names. The kernel keeps only 15 bytes of each.
class JavaThreads {
 public:
  /// `jvm` must outlive this, and stay where it is.
  explicit JavaThreads(const Jvm& jvm) : jvm_(&jvm), heap_(jvm) {}

  std::vector<JavaThread> read(const std::function<bool(uint32_t tid)>& wants_name);

 private:
  std::vector<uint64_t> list() const;
  uint32_t tid_of(uint64_t thread) const;
  std::string name_of(uint64_t thread);
  void read_names(std::span<JavaThread*> threads);

  const Jvm* jvm_;
  HeapReader heap_;
  uint64_t thread_class_ = 0;
  uint32_t name_offset_ = 0;
  uint32_t owner_offset_ = 0;
};

}  // namespace jitprof::hotspot
