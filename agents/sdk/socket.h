#pragma once

#include <sys/socket.h>

#include "text.h"

namespace kit {

/// The guest's monotonic clock, which is virtual: waiting costs no real time.
int64_t now_ns();
inline int64_t now_ms() { return now_ns() / 1'000'000; }
void sleep_ms(int64_t duration_ms);

/// A connected TCP or UDP socket. No call waits past its deadline, a value of now_ms().
class Socket {
 public:
  Socket() = default;
  /// `host` is an IPv4 or IPv6 address, a namespace's name, or the path of a Unix socket.
  /// Closed if the peer refuses.
  Socket(const std::string& host, int port, int type, int64_t deadline_ms);
  Socket(Socket&& other) noexcept;
  Socket& operator=(Socket&& other) noexcept;
  ~Socket() { close(); }

  bool is_open() const { return fd_ >= 0; }
  int fd() const { return fd_; }
  void close();

  bool send(std::string_view bytes, int64_t deadline_ms);
  /// One datagram, or what a stream has. Empty at the deadline, and at a stream's end, which also
  /// closes the socket.
  std::string receive(int64_t deadline_ms);
  bool is_readable() const;

 private:
  bool await(short events, int64_t deadline_ms) const;

  int fd_ = -1;
  int type_ = SOCK_STREAM;
};

}  // namespace kit
