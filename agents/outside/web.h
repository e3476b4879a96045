#pragma once

#include <openssl/ssl.h>

#include <optional>

#include "protocols/json.h"

namespace reprise::outside {

struct Site {
  const Json& replies;  ///< Those of other ports are passed over.
  uint16_t port;
  SSL_CTX* tls;  ///< Null for plain HTTP.
};

/// Gives one request of each connection the first reply that matches it, or else 404.
[[noreturn]] void serve_web(int listener, const Site& site);

std::optional<std::string> contents_of(const std::string& path);

}  // namespace reprise::outside
