#pragma once

#include <functional>
#include <string>

#include "base/fd.h"

namespace reprise {

/// Gives commands to QEMU over its control socket.
class QmpClient {
 public:
  /// Waits for more from the socket. Throws if none will come.
  using Reader = std::function<std::string()>;

  /// Greets QEMU. `socket` must outlive it.
  QmpClient(const Fd& socket, Reader read);

  /// `arguments` is a JSON object, and `file` a descriptor to pass along. Throws HostError unless
  /// QEMU answers with an empty result.
  void execute(std::string_view command, std::string_view arguments = "{}", int file = -1);

  /// Throws HostError if the migration under way fails. Migration events must be on.
  void await_migration();

 private:
  std::string next_line();

  const Fd& socket_;
  Reader read_;
  std::string unread_;
  std::string events_;
};

}  // namespace reprise
