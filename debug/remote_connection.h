#pragma once

#include <optional>
#include <string>

#include "base/fd.h"

namespace reprise {

/// The framing of gdb's remote serial protocol, over a connected socket.
class RemoteConnection {
 public:
  /// The largest packet that we ask gdb to send, and the most data that one reply carries.
  static constexpr size_t kPacketBytes = 0x20000;

  explicit RemoteConnection(Fd socket) : socket_(std::move(socket)) {}

  /// The next intact packet; empty when gdb has gone.
  std::optional<std::string> receive();

  /// Escapes `payload` as needed. If gdb has gone, the next `receive` says so.
  void send(std::string_view payload);

  void stop_acknowledging() { acknowledges_ = false; }

 private:
  std::optional<char> next_byte();
  void send_raw(std::string_view text);

  Fd socket_;
  std::string received_;
  size_t consumed_ = 0;
  std::string last_sent_;
  bool acknowledges_ = true;
};

/// A TCP port for one debugger.
class RemoteListener {
 public:
  /// `address` is HOST:PORT, :PORT or PORT; without a host it is the loopback address, and port 0
  /// picks a free one. Throws UsageError if it is malformed or taken.
  ///
  /// Connections are refused until `accept`: gdb retries a refusal, but gives up on silence.
  explicit RemoteListener(const std::string& address);

  /// Says where it listens, and waits.
  RemoteConnection accept();

 private:
  Fd socket_;
};

}  // namespace reprise
