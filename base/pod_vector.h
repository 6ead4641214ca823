#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace jitprof {

/// A vector for code that runs inside the JVM, where there is no C++ runtime and running out of memory
/// must not abort. A failed allocation drops the append and clears ok() for good.
template <typename T>
class PodVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  constexpr PodVector() = default;
  PodVector(PodVector&& other) noexcept { swap(other); }
  PodVector& operator=(PodVector&& other) noexcept {
    swap(other);
    return *this;
  }
  ~PodVector() { std::free(items_); }

  bool ok() const { return ok_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  T& operator[](size_t index) { return items_[index]; }
  const T& operator[](size_t index) const { return items_[index]; }
  T& back() { return items_[size_ - 1]; }
  std::span<const T> span() const { return {items_, size_}; }

  void clear() { size_ = 0; }
  void truncate(size_t size) { size_ = std::min(size, size_); }

  /// Appends `count` uninitialized items and returns the first, or null.
  T* extend(size_t count) {
    if (count > capacity_ - size_ && !grow(size_ + count)) return nullptr;
    size_ += count;
    return items_ + (size_ - count);
  }

  void push_back(const T& item) {
    if (T* slot = extend(1)) *slot = item;
  }

  void append(std::span<const T> items) {
    if (items.empty()) return;
    if (T* slot = extend(items.size())) std::memcpy(slot, items.data(), items.size_bytes());
  }

  void swap(PodVector& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(ok_, other.ok_);
  }

 private:
  bool grow(size_t needed) {
    const size_t capacity = std::max({needed, capacity_ * 2, size_t{64}});
    void* larger = std::realloc(items_, capacity * sizeof(T));
    if (larger == nullptr) return ok_ = false;
    items_ = static_cast<T*>(larger);
    capacity_ = capacity;
    return true;
  }

  T* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  bool ok_ = true;
};

}  // namespace jitprof
