#include "base/anonymous_files.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

namespace reprise {

Fd memory_file(const char* name, uint64_t size) {
  const std::string operation = std::string("cannot make a file in memory for ") + name;
  Fd file = Fd::checked(::memfd_create(name, MFD_CLOEXEC), operation);
  if (::ftruncate(file.get(), static_cast<off_t>(size)) < 0) throw_errno(operation);
  return file;
}

std::pair<Fd, Fd> connected_sockets() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) throw_errno("socketpair");
  return {Fd(ends[0]), Fd(ends[1])};
}

}  // namespace reprise
