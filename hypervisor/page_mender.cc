#include "hypervisor/page_mender.h"

#include <immintrin.h>

#include "hypervisor/emulated_host/channel.h"
#include "hypervisor/ram.h"

namespace reprise {
namespace {

constexpr size_t kMendedBlockBytes = 128;

}  // namespace

bool mend_page_by_words(uint8_t* live, const uint8_t* saved) {
  bool changed = false;
  for (size_t block = 0; block < kPageBytes; block += kMendedBlockBytes) {
    uint64_t difference = 0;
#pragma GCC unroll 16
    for (size_t at = block; at < block + kMendedBlockBytes; at += 8) {
      difference |= load<uint64_t>(live + at) ^ load<uint64_t>(saved + at);
      __asm__("" : "+r"(difference));  // Keeps the compiler from vectorising it.
    }
    if (difference == 0) continue;
    changed = true;
    std::memcpy(live + block, saved + block, kMendedBlockBytes);
  }
  return changed;
}

// NOLINTBEGIN(portability-simd-intrinsics): Reprise runs on x86-64 only.
__attribute__((target("avx2"))) bool mend_page_by_vectors(uint8_t* live, const uint8_t* saved) {
  constexpr size_t kVectors = kMendedBlockBytes / sizeof(__m256i);
  bool changed = false;
  for (size_t block = 0; block < kPageBytes; block += kMendedBlockBytes) {
    auto* to = reinterpret_cast<__m256i_u*>(live + block);
    const auto* from = reinterpret_cast<const __m256i_u*>(saved + block);
    __m256i difference = _mm256_setzero_si256();
    for (size_t i = 0; i < kVectors; ++i) difference |= to[i] ^ from[i];
    if (_mm256_testz_si256(difference, difference) != 0) continue;
    changed = true;
    for (size_t i = 0; i < kVectors; ++i) to[i] = from[i];
  }
  return changed;
}
// NOLINTEND(portability-simd-intrinsics)

PageMender fastest_page_mender() {
  const bool vectors = __builtin_cpu_supports("avx2") && !in_emulated_host();
  return vectors ? mend_page_by_vectors : mend_page_by_words;
}

}  // namespace reprise
