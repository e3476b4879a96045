#include "campaign/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "base/error.h"

namespace reprise::campaign {

Fd try_lock_file(const fs::path& file) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  Fd lock(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!lock) {
    throw UsageError(file.parent_path().string() +
                     ": cannot write: " + (error ? error.message() : std::strerror(errno)));
  }
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock " + file.string());
  return {};
}

}  // namespace reprise::campaign
