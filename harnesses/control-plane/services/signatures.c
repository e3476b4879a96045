#define _GNU_SOURCE
#include "signatures.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <secp256k1_recovery.h>
#include <stdio.h>
#include <unistd.h>

#include "../identity.h"

enum { kMaxSpent = 4096, kSignedBytes = 200 };

/* The header fields, as text. */
struct credentials {
  char signature[2 * kSignatureBytes + 1];
  char recovery_id[2];
  char message[2 * kSignedBytes + 1];
};

static uint64_t spent[kMaxSpent];
static size_t spent_count;
static int spent_file;

void load_spent_messages(void) {
  const int flags = has_bug("replay-after-restart") ? O_TRUNC : 0;
  spent_file = open("spent", O_WRONLY | O_CREAT | flags, 0600);
  spent_count = load_file("spent", spent, sizeof spent) / sizeof *spent;
}

/* Keyed by signer and message, not by the signature, of which anyone can make a twin. */
static int spend(struct request* request, const uint8_t* address, const uint8_t* digest) {
  uint64_t parts[2];
  memcpy(&parts[0], address, sizeof *parts);
  memcpy(&parts[1], digest, sizeof *parts);
  const uint64_t key = parts[0] ^ parts[1];
  if (memmem(spent, spent_count * sizeof key, &key, sizeof key) != NULL) {
    return refuse(request, 401, "replayed");
  }
  const off_t end = (off_t)(spent_count * sizeof key);
  if (spent_count == kMaxSpent || pwrite(spent_file, &key, sizeof key, end) != sizeof key) {
    return refuse(request, 503, "cannot record the nonce");
  }
  spent[spent_count++] = key;
  return 0;
}

/* Returns the number of bytes, or 0. */
static size_t decode_hex(const char* digits, void* bytes) {
  struct base16_decode_ctx context;
  base16_decode_init(&context);
  size_t size = 0;
  return base16_decode_update(&context, &size, bytes, strlen(digits), digits) ? size : 0;
}

static bool describes_request(const char* message, const struct request* request) {
  uint8_t digest[kDigestBytes];
  hash_sha256(request->body, strlen(request->body), digest);
  char body_hash[2 * kDigestBytes + 1] = "";
  base16_encode_update(body_hash, sizeof digest, digest);
  char path[kSignedBytes];
  char signed_hash[kSignedBytes];
  if (sscanf(message, "%*u %199s %199s", path, signed_hash) != 2) return false;
  if (strcmp(path, request->path) != 0) return false;
  if (has_bug("unbound-payload") && strcmp(path, "/v1/stop") == 0) return true;
  return strcmp(signed_hash, body_hash) == 0;
}

static int check(struct request* request, const struct credentials* given, bool hashes_twice,
                 char signer[kAddressTextBytes]) {
  uint8_t compact[kSignatureBytes];
  char message[kSignedBytes + 1] = "";
  const size_t size = decode_hex(given->message, message);
  const int recovery_id = given->recovery_id[0] - '0';
  if (decode_hex(given->signature, compact) != sizeof compact || recovery_id < 0 ||
      recovery_id > 3) {
    return refuse(request, 400, "malformed signature");
  }
  if (!describes_request(message, request))
    return refuse(request, 401, "signed for another request");

  uint8_t digest[kDigestBytes];
  hash_sha256(message, size, digest);
  if (hashes_twice) hash_sha256(digest, sizeof digest, digest);
  const secp256k1_context* curve = secp256k1_context_static;
  secp256k1_ecdsa_recoverable_signature signature;
  secp256k1_pubkey key;
  if (!secp256k1_ecdsa_recoverable_signature_parse_compact(curve, &signature, compact,
                                                           recovery_id) ||
      !secp256k1_ecdsa_recover(curve, &key, &signature, digest)) {
    return refuse(request, 401, "invalid signature");
  }
  uint8_t address[kAddressBytes];
  address_of_key(&key, address);
  base16_encode_update(signer, sizeof address, address);
  signer[2 * kAddressBytes] = '\0';
  return spend(request, address, digest);
}

int check_authorization(struct request* request, char signer[kAddressTextBytes]) {
  char header[sizeof(struct credentials) + 16];
  struct credentials given;
  if (!read_header(request->headers, "Authorization", header, sizeof header) ||
      sscanf(header, "Signature %128[^.].%1[^.].%400s", given.signature, given.recovery_id,
             given.message) != 3) {
    return refuse(request, 401, "missing signature");
  }
  return check(request, &given, true, signer);
}

int check_signature_headers(struct request* request, char signer[kAddressTextBytes]) {
  const char* headers = request->headers;
  struct credentials given;
  if (!read_header(headers, "X-Signature", given.signature, sizeof given.signature) ||
      !read_header(headers, "X-Recovery-Id", given.recovery_id, sizeof given.recovery_id) ||
      !read_header(headers, "X-Message", given.message, sizeof given.message)) {
    return refuse(request, 401, "missing signature");
  }
  return check(request, &given, false, signer);
}
