#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>

namespace reprise {

/// Empty if the file cannot be read. For programs in the guest, which link no library.
inline std::string read_whole(const std::string& path) {
  std::string text;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return text;
  char block[4096];
  for (ssize_t size = 0; (size = read(fd, block, sizeof block)) > 0;) text.append(block, size);
  close(fd);
  return text;
}

}  // namespace reprise
