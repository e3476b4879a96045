#include "agents/driver/endpoint.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>

#include <cstring>

#include "agents/driver/guest_calls.h"
#include "agents/driver/guest_files.h"
#include "base/error.h"
#include "base/text.h"

namespace reprise {

Endpoint::Endpoint(const InputSpec& spec) : spec_(spec) {
  if (spec.table["command"].at(0)) {
    command_.emplace(spec);
    return;
  }
  for (uint64_t waited_ms = 0, pause_ms = 10; waited_ms <= spec.start_ms; pause_ms *= 2) {
    syscall(REPRISE_SYSCALL, REPRISE_CALL_SERVICES_ARE_UP, 0, 0);
    for (const Address& candidate : candidates()) {
      address_ = candidate;
      if (answers()) return;
    }
    poll(nullptr, 0, static_cast<int>(pause_ms));
    waited_ms += pause_ms;
  }
  std::string others;
  for (const std::string& one : listening_sockets()) others += (others.empty() ? "" : ", ") + one;
  std::string wanted =
      (spec.transport == Transport::udp ? "udp port " : "tcp port ") + spec.table["port"].text;
  if (spec.table["host"]) wanted += " of " + spec.table["host"].text;
  if (spec.table["socket"]) wanted = "socket " + spec.table["socket"].text;
  throw UsageError("nothing answers on " + wanted + " after " + std::to_string(spec.start_ms) +
                   " ms (start_ms); the guest listens on " + (others.empty() ? "nothing" : others));
}

std::vector<Endpoint::Address> Endpoint::candidates() const {
  std::vector<Address> addresses;
  const auto add = [&](const auto& address, size_t size, int type) {
    addresses.push_back({.size = static_cast<socklen_t>(size), .type = type});
    std::memcpy(&addresses.back().bytes, &address, size);
  };
  if (spec_.transport == Transport::unix_socket) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const size_t length =
        spec_.table["socket"].text.copy(address.sun_path, sizeof address.sun_path);
    if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
    for (const int type : {SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM}) {
      add(address, offsetof(sockaddr_un, sun_path) + length, type);
    }
    return addresses;
  }
  const int type = spec_.transport == Transport::udp ? SOCK_DGRAM : SOCK_STREAM;
  std::vector<std::string> hosts = {"127.0.0.1", "::1"};
  if (spec_.table["host"]) hosts = {address_of_host(spec_.table["host"].text)};
  for (const std::string& host : hosts) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(spec_.port)};
    sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(spec_.port)};
    if (inet_pton(AF_INET, host.c_str(), &v4.sin_addr) == 1) {
      add(v4, sizeof v4, type);
    } else if (inet_pton(AF_INET6, host.c_str(), &v6.sin6_addr) == 1) {
      add(v6, sizeof v6, type);
    } else {
      throw UsageError("host " + host + " is neither an address nor a namespace");
    }
  }
  return addresses;
}

bool Endpoint::answers() {
  if (spec_.transport == Transport::udp) {
    // A trial datagram could upset the service, so ask the kernel. An IPv6 socket may take IPv4,
    // and with a host given that is the only address to try.
    const std::set<std::string> sockets = listening_sockets();
    const std::string port = " port " + std::to_string(spec_.port);
    const bool is_v4 = address_.bytes.ss_family == AF_INET;
    return (is_v4 && sockets.contains("udp" + port)) ||
           ((!is_v4 || spec_.table["host"]) && sockets.contains("udp6" + port));
  }
  pollfd connected{.fd = dial(), .events = POLLOUT};
  if (connected.fd < 0) return false;
  if (poll(&connected, 1, 1000) != 1 || (connected.revents & POLLERR) != 0) {
    close(connected.fd);
    return false;
  }
  if (address_.type == SOCK_STREAM && may_speak_tls(spec_)) {
    try_tls(connected.fd);
  } else {
    first_link_ = std::make_unique<Link>(connected.fd, connected.fd);
  }
  return true;
}

void Endpoint::try_tls(int fd) {
  TlsClient::Trial trial = tls_.emplace(spec_).try_on(fd);
  first_link_ = std::move(trial.link);
  if (trial.speaks_tls) return;
  if (spec_.table["tls"]) throw UsageError("tls = true, but the service does not answer in TLS");
  tls_.reset();
}

std::unique_ptr<Link> Endpoint::open() const {
  if (command_) return command_->start_on_pipe();
  const int fd = dial();
  if (fd < 0) return nullptr;
  return tls_ ? tls_->secure(fd) : std::make_unique<Link>(fd, fd);
}

bool Endpoint::accepts_clients() const {
  return spec_.transport == Transport::tcp && waiting_clients(spec_.port) == 0;
}

void Endpoint::wait_until_served() const {
  constexpr uint64_t kRestMs = 100;
  constexpr int kLongestPauseMs = 600'000;
  const int fd = dial();
  if (fd < 0) return;
  // The run is over, so the socket stays open: closing it could make the service's writes fail.
  shutdown(fd, SHUT_WR);
  wait_until_idle(0, kRestMs);
  pollfd answer{.fd = fd, .events = POLLIN};
  for (int pause_ms = 0; poll(&answer, 1, pause_ms) == 0 && !accepts_clients();) {
    pause_ms = std::min(4 * pause_ms + 100, kLongestPauseMs);
  }
}

int Endpoint::dial() const {
  const int fd = socket(address_.bytes.ss_family, address_.type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return fd;
  const auto* address = reinterpret_cast<const sockaddr*>(&address_.bytes);
  const int on = 1;
  if (spec_.transport == Transport::tcp) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // Replies to Unix datagrams need a return address. Given only the family, the kernel picks one.
  const bool needs_name = address->sa_family == AF_UNIX && address_.type == SOCK_DGRAM;
  if ((!needs_name || bind(fd, address, sizeof(sa_family_t)) == 0) &&
      (connect(fd, address, address_.size) == 0 || errno == EINPROGRESS)) {
    return fd;
  }
  close(fd);
  return -1;
}

}  // namespace reprise
