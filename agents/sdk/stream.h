#pragma once

#include "http.h"

namespace kit {

struct Address {
  std::string host;
  int port = 0;
};

/// What the argument --NAME=HOST:PORT or --NAME=/unix/socket says. Exits if there is none.
Address address_of(const std::string& name);

/// A client of the service that address_of() gives.
Http http_at(const std::string& name, Http::Options options = {});

/// A buffered connection for a protocol other than HTTP. A read waits 30 s, and then silence is a
/// finding. If the service hangs up, reads give what is left and is_open() turns false.
class Stream {
 public:
  /// `name` is for address_of(). The first send() connects, and so does the next after a close.
  explicit Stream(const char* name) : name_(name) {}

  bool is_open() const { return socket_.is_open(); }
  void close();

  void send(std::string_view bytes);
  /// Closes the sending side, and reads until the service closes the other.
  std::string finish();

  /// Without its "\n" or "\r\n".
  std::string read_line();
  std::string read(size_t size);

 private:
  bool fill();

  const char* name_;
  Socket socket_;
  std::string unread_;
};

}  // namespace kit
