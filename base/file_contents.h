#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/hash.h"

namespace reprise {

/// Bytes that never change, and that copies share. They lie on the heap or in a mapped file.
class FileContents {
 public:
  FileContents() = default;
  FileContents(Bytes bytes) {  // NOLINT(google-explicit-constructor)
    auto owner = std::make_shared<const Bytes>(std::move(bytes));
    bytes_ = *owner;
    owner_ = std::move(owner);
  }
  /// `owner` keeps `bytes` valid, and `hash` is their hash64.
  FileContents(std::shared_ptr<const void> owner, ByteView bytes, uint64_t hash)
      : owner_(std::move(owner)), bytes_(bytes), hash_(hash) {}

  const uint8_t* begin() const { return bytes_.data(); }
  const uint8_t* end() const { return bytes_.data() + bytes_.size(); }
  const uint8_t* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  bool empty() const { return bytes_.empty(); }

  /// Does not touch the bytes if it was given.
  uint64_t hash() const { return hash_ ? *hash_ : hash64(bytes_); }
  bool operator==(const FileContents& other) const { return std::ranges::equal(*this, other); }

 private:
  std::shared_ptr<const void> owner_;
  ByteView bytes_;
  std::optional<uint64_t> hash_;
};

}  // namespace reprise
