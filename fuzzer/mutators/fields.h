#pragma once

#include <algorithm>

#include "base/bytes.h"
#include "base/extent.h"
#include "fuzzer/mutators/short_list.h"

namespace reprise {

/// How an integer is laid out in an input.
struct IntegerLayout {
  size_t width = 1;  ///< 1 to 8 bytes.
  bool big_endian = false;

  uint64_t read(const uint8_t* at) const {
    uint64_t value = 0;
    for (size_t i = 0; i < width; ++i) value = value << 8 | at[big_endian ? i : width - 1 - i];
    return value;
  }

  void write(uint8_t* at, uint64_t value) const {
    for (size_t i = 0; i < width; ++i, value >>= 8) at[big_endian ? width - 1 - i : i] = value;
  }

  Bytes encode(uint64_t value) const {
    Bytes bytes(width);
    write(bytes.data(), value);
    return bytes;
  }

  ShortBytes encode_short(uint64_t value) const {
    ShortBytes bytes(width);
    store(bytes.begin(), big_endian ? __builtin_bswap64(value) >> (64 - 8 * width) : value);
    return bytes;
  }
};

inline constexpr IntegerLayout kFieldLayouts[] = {
    {1, false}, {2, false}, {2, true}, {4, false}, {4, true}};

/// Puts `with`, which must lie outside `data`, in the place of `old`.
inline void replace_extent(Bytes& data, Extent old, ByteView with) {
  const size_t common = std::min(old.size, with.size());
  const auto rest = std::copy_n(with.begin(), common, data.begin() + old.start);
  if (old.size > common) {
    data.erase(rest, rest + (old.size - common));
  } else {
    data.insert(rest, with.begin() + common, with.end());
  }
}

/// As replace_extent, over as many bytes as `with` has, or up to the end.
inline void overwrite_at(Bytes& data, size_t at, ByteView with) {
  replace_extent(data, {at, std::min(with.size(), data.size() - at)}, with);
}

inline bool is_decimal_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }

inline bool is_word_byte(uint8_t byte) {
  return is_decimal_digit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/// `part`, and the rest of any names that it touches.
inline Extent widened_to_names(ByteView text, Extent part) {
  const auto is_in_name = [&](size_t at) { return is_word_byte(text[at]) || text[at] == '-'; };
  size_t end = part.end();
  while (part.start > 0 && is_in_name(part.start - 1)) --part.start;
  while (end < text.size() && is_in_name(end)) ++end;
  return {part.start, end - part.start};
}

inline bool is_text_byte(uint8_t byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t';
}

/// Values at which sizes, signs and widths go wrong.
inline constexpr int64_t kBoundaryValues[] = {
    0,     -1,        1,         127,        128,        255,         256,       32767,
    32768, 65535,     65536,     -128,       -32768,     16,          32,        64,
    100,   512,       1000,      1024,       4096,       -2,          -129,      65537,
    65534, INT32_MAX, INT32_MIN, 0x80000000, UINT32_MAX, 0x100000000, INT64_MAX, INT64_MIN};

}  // namespace reprise
