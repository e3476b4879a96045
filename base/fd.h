#pragma once

#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace reprise {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  /// Takes the result of a call that returns a descriptor; throws HostError if it failed.
  static Fd checked(int fd, std::string_view operation);

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// Writes every byte or throws HostError naming `what`.
void write_all(int fd, ByteView bytes, std::string_view what);

/// Reads until `buffer` is full or the file ends, and returns the count.
size_t read_fully(int fd, std::span<uint8_t> buffer, std::string_view what);

}  // namespace reprise
