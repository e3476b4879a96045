#include "base/fd.h"

#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace reprise {

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Fd Fd::checked(int fd, std::string_view operation) {
  if (fd < 0) throw_errno(operation);
  return Fd(fd);
}

void write_all(int fd, ByteView bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot write " + std::string(what));
    bytes = bytes.subspan(count);
  }
}

size_t read_fully(int fd, std::span<uint8_t> buffer, std::string_view what) {
  size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count = ::read(fd, buffer.data() + done, buffer.size() - done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot read " + std::string(what));
    if (count == 0) break;
    done += count;
  }
  return done;
}

}  // namespace reprise
