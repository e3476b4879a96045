/* The hashes behind a signature and an address, for the services and the fuzzers alike. */
#pragma once

#include <nettle/sha2.h>
#include <nettle/sha3.h>
#include <secp256k1.h>
#include <string.h>

enum { kDigestBytes = 32, kAddressBytes = 20, kSignatureBytes = 64 };

static inline void hash_sha256(const void* bytes, size_t size, uint8_t digest[kDigestBytes]) {
  struct sha256_ctx context;
  sha256_init(&context);
  sha256_update(&context, size, (const uint8_t*)bytes);
  sha256_digest(&context, kDigestBytes, digest);
}

/* The last 20 bytes of the Keccak-256 of the key's coordinates. Keccak pads differently from SHA-3,
 * so only Nettle's permutation is used. The 64 bytes fit in one block of 17 lanes. */
static inline void address_of_key(const secp256k1_pubkey* key, uint8_t address[kAddressBytes]) {
  uint8_t point[65];
  size_t size = sizeof point;
  secp256k1_ec_pubkey_serialize(secp256k1_context_static, point, &size, key,
                                SECP256K1_EC_UNCOMPRESSED);
  struct sha3_state state = {{0}};
  memcpy(state.a, point + 1, 64);
  state.a[8] = 1;
  state.a[16] = 1ULL << 63;
  sha3_permute(&state);
  memcpy(address, (const uint8_t*)state.a + kDigestBytes - kAddressBytes, kAddressBytes);
}
