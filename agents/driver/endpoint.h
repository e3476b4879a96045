#pragma once

#include <sys/socket.h>

#include <memory>

#include "agents/abi/conversation/input_spec.h"

namespace reprise {

/// Owns a socket, or the pipes to a command. Nothing blocks.
class Link {
 public:
  Link(int read_fd, int write_fd, pid_t child = 0)
      : read_fd_(read_fd), write_fd_(write_fd), child_(child) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  int read_fd() const { return read_fd_; }
  int write_fd() const { return write_fd_; }

  /// Tells the peer that no more will come. The reading side stays open: closing it would make the
  /// peer's writes fail, and the SIGPIPE or traceback would be the driver's doing.
  void end_writing();

  /// "exit N" if this is a command that has exited, else "closed".
  std::string ending() const;

 private:
  int read_fd_;
  int write_fd_;
  pid_t child_;
};

/// The way to the service: an address, or a command to run.
class Endpoint {
 public:
  /// Waits until the service can be reached. Throws UsageError if it cannot.
  explicit Endpoint(const InputSpec& spec);

  /// The connection that showed the service to be up, once; else null.
  std::unique_ptr<Link> take_first_link() { return std::move(first_link_); }

  /// Null if the service refuses.
  std::unique_ptr<Link> open() const;

  /// Runs the command on a file that holds `contents`.
  std::unique_ptr<Link> run_on_file(std::string_view contents, uint32_t file_number) const;

 private:
  struct Address {
    sockaddr_storage bytes{};
    socklen_t size = 0;
    int type = SOCK_STREAM;
  };

  std::vector<Address> candidates() const;
  bool answers();
  std::unique_ptr<Link> spawn(const std::string& file) const;

  const InputSpec& spec_;
  Address address_;
  std::string program_;
  std::unique_ptr<Link> first_link_;
};

}  // namespace reprise
