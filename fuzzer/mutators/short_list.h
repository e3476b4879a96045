#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace reprise {

/// A list of at most `kCapacity` plain items that needs no allocation. It ignores any more.
template <typename T, uint8_t kCapacity>
class ShortList {
 public:
  ShortList() = default;
  explicit ShortList(size_t size) : size_(std::min<size_t>(size, kCapacity)) {}
  explicit ShortList(std::span<const T> items) : ShortList(items.size()) {
    std::copy_n(items.begin(), size_, items_.begin());
  }

  void push_back(T item) {
    if (size_ < kCapacity) items_[size_++] = item;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }
  const T& operator[](size_t index) const { return items_[index]; }

 private:
  std::array<T, kCapacity> items_{};
  uint8_t size_ = 0;
};

/// Long enough for an operand of a comparison and a terminator, or for any integer as text.
using ShortBytes = ShortList<uint8_t, 31>;

}  // namespace reprise
