#pragma once

#include <optional>

#include "base/bytes.h"

namespace reprise {

inline constexpr uint64_t kPageBytes = 4096;
inline constexpr uint64_t kMib = uint64_t{1} << 20;

/// RAM beyond the first 3 GiB lies above 4 GiB. KVM keeps pages of its own in between on Intel.
inline constexpr uint64_t kLowRamLimit = 3072 * kMib;
inline constexpr uint64_t kHighRamStart = 4096 * kMib;

/// Counts pages of RAM from its start, so it skips the hole.
using PageNumber = uint32_t;

struct PhysicalAddress {
  uint64_t value = 0;

  PhysicalAddress operator+(uint64_t bytes) const { return {value + bytes}; }
  auto operator<=>(const PhysicalAddress&) const = default;
};

/// Where `size` bytes at `address` lie in RAM, if all of them do.
inline std::optional<uint64_t> ram_offset(PhysicalAddress address, uint64_t size,
                                          uint64_t ram_bytes) {
  const bool high = address.value >= kHighRamStart;
  const uint64_t offset = high ? address.value - (kHighRamStart - kLowRamLimit) : address.value;
  const uint64_t limit = high || ram_bytes < kLowRamLimit ? ram_bytes : kLowRamLimit;
  if (offset > limit || size > limit - offset) return std::nullopt;
  return offset;
}

inline PhysicalAddress address_of_page(PageNumber number) {
  const uint64_t offset = number * kPageBytes;
  return {offset < kLowRamLimit ? offset : offset + (kHighRamStart - kLowRamLimit)};
}

bool is_zero_page(const uint8_t* page);

/// The pages of a guest's RAM that are not zero.
struct RamImage {
  uint64_t ram_bytes = 0;
  std::vector<PageNumber> pages;
  Bytes contents;  ///< One page for each entry of `pages`.

  /// `address` is page-aligned, and the range lies in RAM and overlaps nothing added before.
  void add(PhysicalAddress address, ByteView bytes);
};

}  // namespace reprise
