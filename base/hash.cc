#include "base/hash.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace reprise {

uint64_t hash64(ByteView bytes, uint64_t seed) { return XXH64(bytes.data(), bytes.size(), seed); }

std::string hex64(uint64_t value) { return fmt::format("{:016x}", value); }

ContentKey::ContentKey()
    : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
  XXH3_128bits_reset(state_.get());
}

ContentKey& ContentKey::add(ByteView part) {
  const uint64_t size = part.size();
  XXH3_128bits_update(state_.get(), &size, sizeof size);
  XXH3_128bits_update(state_.get(), part.data(), part.size());
  return *this;
}

std::string ContentKey::hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return hex64(hash.high64) + hex64(hash.low64);
}

}  // namespace reprise
