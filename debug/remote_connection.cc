#include "debug/remote_connection.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace reprise {
namespace {

constexpr char kEscapeMark = '}';
constexpr char kEscapeBit = 0x20;

uint8_t packet_checksum(std::string_view text) {
  uint8_t sum = 0;
  for (const char c : text) sum += static_cast<uint8_t>(c);
  return sum;
}

void enable_option(const Fd& socket, int level, int option) {
  const int on = 1;
  if (::setsockopt(socket.get(), level, option, &on, sizeof on) < 0) throw_errno("setsockopt");
}

std::string local_address(const Fd& socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) < 0 ||
      ::getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host, sizeof host, port,
                    sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    throw_errno("cannot name the debugger's socket");
  }
  return address.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host, port)
                                       : fmt::format("{}:{}", host, port);
}

}  // namespace

std::optional<char> RemoteConnection::next_byte() {
  while (consumed_ == received_.size()) {
    char buffer[4096];
    const ssize_t count = ::recv(socket_.get(), buffer, sizeof buffer, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    received_.assign(buffer, count);
    consumed_ = 0;
  }
  return received_[consumed_++];
}

std::optional<std::string> RemoteConnection::receive() {
  // Between packets come acknowledgements and Ctrl-C. Every resumption ends by itself, so an
  // interrupt needs no answer of its own.
  for (std::optional<char> c; (c = next_byte());) {
    if (*c == '-' && acknowledges_) send_raw(last_sent_);
    if (*c != '$') continue;
    std::string packet;
    while ((c = next_byte()) && *c != '#' && packet.size() <= kPacketBytes) packet += *c;
    const char digits[] = {next_byte().value_or(0), next_byte().value_or(0)};
    const bool intact = c == '#' && leading_number({digits, 2}, 16) == packet_checksum(packet);
    if (acknowledges_) send_raw(intact ? "+" : "-");
    if (intact) return packet;
  }
  return std::nullopt;
}

void RemoteConnection::send(std::string_view payload) {
  std::string body;
  for (const char c : payload) {
    const bool special = c == '$' || c == '#' || c == '*' || c == kEscapeMark;
    if (special) body += kEscapeMark;
    body += special ? static_cast<char>(c ^ kEscapeBit) : c;
  }
  last_sent_ = fmt::format("${}#{:02x}", body, packet_checksum(body));
  send_raw(last_sent_);
}

void RemoteConnection::send_raw(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) text.remove_prefix(count);
  }
}

RemoteListener::RemoteListener(const std::string& address) {
  const size_t colon = address.rfind(':');
  const std::string port = address.substr(colon + 1);
  std::string host = colon == std::string::npos ? "" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  if (port.empty() || port.size() > 5 ||
      port.find_first_not_of("0123456789") != std::string::npos ||
      leading_number(port) > UINT16_MAX) {
    throw UsageError(fmt::format("--gdb {}: expected HOST:PORT, :PORT or PORT", address));
  }

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found)) {
    throw UsageError(fmt::format("--gdb {}: {}", address, ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  socket_ = Fd::checked(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  enable_option(socket_, SOL_SOCKET, SO_REUSEADDR);
  if (::bind(socket_.get(), found->ai_addr, found->ai_addrlen) < 0) {
    throw UsageError(
        fmt::format("--gdb {}: {}; choose another address", address, std::strerror(errno)));
  }
}

RemoteConnection RemoteListener::accept() {
  if (::listen(socket_.get(), 1) < 0) throw_errno("cannot listen for gdb");
  const std::string address = local_address(socket_);
  log_info("listening for gdb on {0}; attach with: gdb -ex 'target remote {0}'", address);
  while (true) {
    const int fd = ::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (fd < 0 && (errno == EINTR || errno == ECONNABORTED)) continue;
    Fd peer = Fd::checked(fd, "cannot accept gdb's connection");
    // A script that waits for the port to open connects, and leaves without a word.
    char first = 0;
    if (::recv(peer.get(), &first, 1, MSG_PEEK) != 1) continue;
    enable_option(peer, IPPROTO_TCP, TCP_NODELAY);
    socket_ = Fd();
    return RemoteConnection(std::move(peer));
  }
}

}  // namespace reprise
