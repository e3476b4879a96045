#include "agents/driver/endpoint.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <cstring>

#include "agents/abi/conversation/text.h"
#include "agents/driver/guest_calls.h"
#include "agents/driver/guest_files.h"
#include "base/error.h"

namespace reprise {

Link::~Link() {
  if (write_fd_ != read_fd_ && write_fd_ >= 0) close(write_fd_);
  close(read_fd_);
}

void Link::end_writing() {
  if (write_fd_ == read_fd_) {
    shutdown(write_fd_, SHUT_WR);
  } else if (write_fd_ >= 0) {
    close(write_fd_);
  }
  write_fd_ = -1;
}

std::string Link::ending() const {
  int status = 0;
  if (child_ == 0 || waitpid(child_, &status, WNOHANG) != child_ || !WIFEXITED(status)) {
    return "closed";
  }
  return "exit " + std::to_string(WEXITSTATUS(status));
}

Endpoint::Endpoint(const InputSpec& spec) : spec_(spec) {
  if (const Json& name = spec.table["command"].at(0)) {
    program_ = find_guest_program(name.text);
    return;
  }
  for (uint64_t waited_ms = 0, pause_ms = 10; waited_ms <= spec.start_ms; pause_ms *= 2) {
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
  first_link_ = open();
  if (!first_link_) return false;
  pollfd connected{.fd = first_link_->write_fd(), .events = POLLOUT};
  return poll(&connected, 1, 1000) == 1 && !(connected.revents & POLLERR);
}

std::unique_ptr<Link> Endpoint::open() const {
  if (spec_.transport == Transport::standard_input) return spawn("");
  const int fd = socket(address_.bytes.ss_family, address_.type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return nullptr;
  auto link = std::make_unique<Link>(fd, fd);
  const auto* address = reinterpret_cast<const sockaddr*>(&address_.bytes);
  const int on = 1;
  if (spec_.transport == Transport::tcp) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // Replies to Unix datagrams need a return address. Given only the family, the kernel picks one.
  const bool needs_name = address->sa_family == AF_UNIX && address_.type == SOCK_DGRAM;
  if (needs_name && bind(fd, address, sizeof(sa_family_t)) != 0) return nullptr;
  if (connect(fd, address, address_.size) != 0 && errno != EINPROGRESS) return nullptr;
  return link;
}

std::unique_ptr<Link> Endpoint::run_on_file(std::string_view contents, uint32_t file_number) const {
  std::string path = "/tmp/input" + std::to_string(file_number);
  if (spec_.protocol == Protocol::json) path += ".json";
  if (spec_.protocol == Protocol::yaml) path += ".yaml";
  const int fd = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (fd < 0) return nullptr;
  const ssize_t written = write(fd, contents.data(), contents.size());
  close(fd);
  return written == std::ssize(contents) ? spawn(path) : nullptr;
}

std::unique_ptr<Link> Endpoint::spawn(const std::string& file) const {
  std::vector<std::string> words;
  for (const Json& word : spec_.table["command"]) words.push_back(replaced(word.text, "@@", file));
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  int input[2] = {-1, -1};
  int output[2] = {-1, -1};
  const bool has_pipes = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;
  // posix_spawn would spend 128 system calls on resetting signals.
  const pid_t child = has_pipes ? vfork() : -1;  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    dup2(input[0], STDIN_FILENO);
    dup2(output[1], STDOUT_FILENO);
    execv(program_.c_str(), arguments.data());
    _exit(127);
  }
  close(input[0]);
  close(output[1]);
  fcntl(input[1], F_SETFL, O_NONBLOCK);
  auto link = std::make_unique<Link>(output[0], input[1], child);
  return child > 0 ? std::move(link) : nullptr;
}

}  // namespace reprise
