#include "socket.h"

#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <utility>

namespace kit {

int64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void sleep_ms(int64_t duration_ms) {
  const timespec duration{duration_ms / 1000, duration_ms % 1000 * 1'000'000};
  nanosleep(&duration, nullptr);
}

Socket::Socket(const std::string& host, int port, int type, int64_t deadline_ms) : type_(type) {
  if (host.starts_with('/')) {
    sockaddr_un path{.sun_family = AF_UNIX, .sun_path = {}};
    host.copy(path.sun_path, sizeof path.sun_path - 1);
    fd_ = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(fd_, reinterpret_cast<sockaddr*>(&path), sizeof path) != 0) close();
    return;
  }
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = type};
  addrinfo* address = nullptr;
  if (getaddrinfo(host.c_str(), format("%d", port).c_str(), &wanted, &address) != 0) {
    errx(1, "no address for `%s`", host.c_str());
  }
  fd_ = socket(address->ai_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  int error = connect(fd_, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
  freeaddrinfo(address);
  socklen_t size = sizeof error;
  if (error == EINPROGRESS && await(POLLOUT, deadline_ms)) {
    getsockopt(fd_, SOL_SOCKET, SO_ERROR, &error, &size);
  }
  const int on = 1;
  if (type == SOCK_STREAM) setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (error != 0) close();
}

Socket::Socket(Socket&& other) noexcept : fd_(std::exchange(other.fd_, -1)), type_(other.type_) {}

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(type_, other.type_);
  return *this;
}

void Socket::close() {
  if (is_open()) ::close(std::exchange(fd_, -1));
}

bool Socket::send(std::string_view bytes, int64_t deadline_ms) {
  do {
    const ssize_t sent = ::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno != EAGAIN || !await(POLLOUT, deadline_ms)) {
      return false;
    }
  } while (!bytes.empty());
  return true;
}

std::string Socket::receive(int64_t deadline_ms) {
  static char block[1 << 16];
  while (is_open() && await(POLLIN, deadline_ms)) {
    const ssize_t size = recv(fd_, block, sizeof block, 0);
    if (size > 0) return {block, static_cast<size_t>(size)};
    if (size < 0 && errno == EAGAIN) continue;
    if (type_ == SOCK_STREAM) close();
    break;
  }
  return "";
}

bool Socket::is_readable() const {
  pollfd watched{.fd = fd_, .events = POLLIN};
  return poll(&watched, 1, 0) > 0;
}

bool Socket::await(short events, int64_t deadline_ms) const {
  pollfd watched{.fd = fd_, .events = events};
  return poll(&watched, 1, static_cast<int>(std::max<int64_t>(deadline_ms - now_ms(), 0))) > 0;
}

}  // namespace kit
