#pragma once

#include <openssl/types.h>

#include <memory>

#include "agents/driver/link.h"
#include "protocols/input_spec.h"

namespace reprise {

/// Whether the service should be asked if it speaks TLS: [input] says so, or leaves it open and the
/// port, the API file or a key in the guest suggests it. Others are spared the stray handshake.
bool may_speak_tls(const InputSpec& spec);

/// The driver as a client of TLS. It trusts any certificate, and offers every version and cipher.
class TlsClient {
 public:
  /// Throws UsageError if `tls_certificate` is of no use.
  explicit TlsClient(const InputSpec& spec);

  /// Takes over a connecting socket. What is sent before the handshake is done waits for it.
  std::unique_ptr<Link> secure(int fd) const;

  struct Trial {
    bool speaks_tls = false;
    std::unique_ptr<Link> link;  ///< With its handshake done; null if the connection is used up.
  };

  /// Takes over a connected socket, and waits for what the service makes of a handshake. Throws
  /// UsageError if it speaks TLS and refuses.
  Trial try_on(int fd) const;

 private:
  const InputSpec& spec_;
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
};

}  // namespace reprise
