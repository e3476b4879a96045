#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"

struct XXH3_state_s;

namespace reprise {

/// XXH64. Stored digests depend on it, so it never changes.
uint64_t hash64(ByteView bytes, uint64_t seed = 0);

/// A bijective scramble of one word (the SplitMix64 finaliser).
constexpr uint64_t mix64(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Sixteen lower-case hex digits.
std::string hex64(uint64_t value);

/// Names cache entries by content (XXH3, 128 bits). Parts cannot run into each other.
class ContentKey {
 public:
  ContentKey();
  ContentKey& add(ByteView part);
  ContentKey& add(std::string_view part) { return add(bytes_of(part)); }
  ContentKey& add(uint64_t part) { return add(object_bytes(part)); }
  std::string hex() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace reprise
