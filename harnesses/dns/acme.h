// The cryptography of an ACME client (RFC 8555), with P-256 keys.
#pragma once

#include "kit.h"

struct evp_pkey_st;

namespace acme {

std::string base64url(std::string_view bytes);

/// Lives as long as the program.
class Key {
 public:
  Key();

  std::string jwk() const;
  /// A request's body. `identity` is the header's member "jwk" or "kid", with its name.
  std::string sign(const std::string& identity, const std::string& nonce, const std::string& url,
                   const std::string& payload) const;
  /// The text that answers a dns-01 challenge.
  std::string proof(const std::string& token) const;
  /// A certificate signing request, in DER.
  std::string request_for(const kit::Words& names) const;

 private:
  evp_pkey_st* key_;
};

struct Certificate {
  std::string der;
  kit::Words names;
};

/// The first of a chain. Empty if it does not parse.
Certificate read_certificate(const std::string& pem);

}  // namespace acme
