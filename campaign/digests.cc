#include "campaign/digests.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <memory>

#include "base/error.h"

namespace reprise::campaign {
namespace {

using Sha256 = std::array<uint8_t, 32>;

std::string digest_text(const Sha256& digest, bool computed) {
  if (!computed) throw HostError("OpenSSL cannot compute SHA-256");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string sha256_of(std::string_view text) {
  Sha256 digest{};
  const int done =
      EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  return digest_text(digest, done == 1);
}

std::string sha256_of_file(const fs::path& file) {
  const Fd fd =
      Fd::checked(::open(file.c_str(), O_RDONLY | O_CLOEXEC), "cannot read " + file.string());
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool good = state && EVP_DigestInit(state.get(), EVP_sha256()) == 1;
  Bytes buffer(1 << 16);
  while (const size_t size = read_fully(fd.get(), buffer, file.native()))
    good = good && EVP_DigestUpdate(state.get(), buffer.data(), size) == 1;
  Sha256 digest{};
  good = good && EVP_DigestFinal(state.get(), digest.data(), nullptr) == 1;
  return digest_text(digest, good);
}

std::string hmac_sha256_of(std::string_view key, std::string_view text) {
  Sha256 digest{};
  const uint8_t* done = HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                             bytes_of(text).data(), text.size(), digest.data(), nullptr);
  return digest_text(digest, done != nullptr);
}

bool matches_secret(std::string_view offered, std::string_view secret) {
  const std::string first = sha256_of(offered);
  const std::string second = sha256_of(secret);
  return CRYPTO_memcmp(first.data(), second.data(), first.size()) == 0 && !secret.empty();
}

}  // namespace reprise::campaign
