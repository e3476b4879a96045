#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace reprise {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

inline ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes to_bytes(std::string_view text) { return {text.begin(), text.end()}; }

/// The memory of one plain object.
template <typename T>
  requires std::is_trivially_copyable_v<T>
ByteView object_bytes(const T& object) {
  return {reinterpret_cast<const uint8_t*>(&object), sizeof(T)};
}

/// The memory of an array of plain objects.
template <typename T>
  requires std::is_trivially_copyable_v<T>
ByteView array_bytes(const std::vector<T>& items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size() * sizeof(T)};
}

/// The inverse of array_bytes. A partial item at the end is dropped.
template <typename T>
  requires std::is_trivially_copyable_v<T>
std::vector<T> array_from(ByteView bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
  return items;
}

/// An unaligned little-endian load. The caller has checked the bounds.
template <typename T>
T load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename T>
void store(uint8_t* at, const T& value) {
  std::memcpy(at, &value, sizeof value);
}

}  // namespace reprise
