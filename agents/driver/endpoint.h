#pragma once

#include <sys/socket.h>

#include <memory>
#include <optional>

#include "agents/driver/command.h"
#include "agents/driver/tls.h"
#include "protocols/input_spec.h"

namespace reprise {

/// The way to the service: an address, or a command to run.
class Endpoint {
 public:
  /// Waits until the service can be reached. Throws UsageError if it cannot.
  explicit Endpoint(const InputSpec& spec);

  /// The connection that showed the service to be up, once; else null.
  std::unique_ptr<Link> take_first_link() { return std::move(first_link_); }

  /// Null if the service refuses.
  std::unique_ptr<Link> open() const;

  /// Null for a service.
  Command* command() { return command_ ? &*command_ : nullptr; }

  /// It is on a TCP port, and no client is waiting there to be accepted.
  bool accepts_clients() const;
  /// Returns once the service takes a new client. If it never does, the run ends as a hang.
  void wait_until_served() const;

  bool speaks_tls() const { return tls_.has_value(); }

 private:
  struct Address {
    sockaddr_storage bytes{};
    socklen_t size = 0;
    int type = SOCK_STREAM;
  };

  std::vector<Address> candidates() const;
  bool answers();
  void try_tls(int fd);
  /// A socket that is connecting, or -1.
  int dial() const;

  const InputSpec& spec_;
  Address address_;
  std::optional<Command> command_;
  std::optional<TlsClient> tls_;
  std::unique_ptr<Link> first_link_;
};

}  // namespace reprise
