#include "hotspot/java_threads.h"

#include <algorithm>
#include <unordered_set>

#include "hotspot/class_reader.h"

namespace jitprof::hotspot {
namespace {

/// Far more than the kernel's limit on mappings lets a process have.
constexpr uint64_t kMaxThreads = 1 << 20;
constexpr uint32_t kMaxNameLength = 1 << 16;
/// A collection spoils the names that were being read, so they are read a few at a time.
constexpr size_t kBatchSize = 32;

}  // namespace

// Threads come and go meanwhile, and the list itself may be freed, so an entry may be stale.
std::vector<uint64_t> JavaThreads::list() const {
  Memory& memory = jvm_->memory();
  const VmLayout& vm = jvm_->layout();
  std::vector<uint64_t> threads;
  if (vm.thread_list) {
    const uint64_t list = memory.static_field(vm.thread_list);
    const uint64_t length = memory.field(list, vm.thread_list_length);
    threads.resize(length <= kMaxThreads ? length : 0);
    if (!memory.read(memory.field(list, vm.thread_list_items), threads.data(), 8 * threads.size())) threads.clear();
    return threads;
  }
  std::unordered_set<uint64_t> seen;
  for (uint64_t thread = memory.static_field(vm.first_thread);
       thread != 0 && seen.size() < kMaxThreads && seen.insert(thread).second;
       thread = memory.field(thread, vm.thread_next)) {
    threads.push_back(thread);
  }
  return threads;
}

uint32_t JavaThreads::tid_of(uint64_t thread) const {
  const uint64_t os_thread = jvm_->memory().field(thread, jvm_->layout().thread_os_thread);
  return os_thread == 0 ? 0 : jvm_->memory().field(os_thread, jvm_->layout().os_thread_id);
}

std::string JavaThreads::name_of(uint64_t thread) {
  const VmLayout& vm = jvm_->layout();
  const uint64_t object = heap_.root_at(vm.thread_object_handle ? jvm_->memory().field(thread, vm.thread_object_handle)
                                                                : thread + vm.thread_object.offset);
  const uint64_t klass = heap_.find_ancestor(heap_.class_of(object), "java/lang/Thread");
  if (klass == 0) return {};
  if (klass != thread_class_) {
    thread_class_ = klass;
    name_offset_ = find_field_offset(*jvm_, klass, "name");
    owner_offset_ = find_field_offset(*jvm_, klass, "eetop");
  }
  // The object points back at its JavaThread for as long as that runs.
  if (name_offset_ == 0 || jvm_->memory().value(object + owner_offset_) != thread) return {};
  return heap_.text_of(heap_.referent(object, name_offset_), kMaxNameLength);
}

void JavaThreads::read_names(std::span<JavaThread*> threads) {
  const std::optional<uint64_t> epoch = heap_.epoch();
  if (!epoch) return;
  for (JavaThread* thread : threads) thread->name = name_of(thread->address);
  jvm_->memory().refresh();
  for (JavaThread* thread : threads) {
    if (name_of(thread->address) != thread->name || tid_of(thread->address) != thread->tid) thread->name.clear();
  }
  if (heap_.epoch() == epoch) return;
  for (JavaThread* thread : threads) thread->name.clear();
}

std::vector<JavaThread> JavaThreads::read(const std::function<bool(uint32_t tid)>& wants_name) {
  jvm_->memory().refresh();
  std::vector<JavaThread> threads;
  for (const uint64_t address : list()) {
    if (const uint32_t tid = tid_of(address)) threads.push_back({.tid = tid, .address = address});
  }
  std::vector<JavaThread*> wanted;
  for (JavaThread& thread : threads) {
    if (wants_name(thread.tid)) wanted.push_back(&thread);
  }
  for (size_t first = 0; first < wanted.size(); first += kBatchSize)
    read_names(std::span(wanted).subspan(first, std::min(kBatchSize, wanted.size() - first)));
  return threads;
}

}  // namespace jitprof::hotspot
