#pragma once

#include <utility>

#include "base/bytes.h"

namespace reprise {

/// Owns an mmap region.
class Mapping {
 public:
  Mapping() = default;
  /// The arguments are mmap's. Throws HostError.
  Mapping(size_t size, int protection, int flags, int fd = -1, size_t offset = 0);
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  uint8_t* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  std::span<uint8_t> bytes_;
};

}  // namespace reprise
