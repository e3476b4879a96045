#include "base/mapping.h"

#include <sys/mman.h>

#include "base/error.h"

namespace reprise {

Mapping::Mapping(size_t size, int protection, int flags, int fd, size_t offset) {
  void* address = ::mmap(nullptr, size, protection, flags, fd, static_cast<off_t>(offset));
  if (address == MAP_FAILED) throw_errno("cannot map " + std::to_string(size) + " bytes");
  bytes_ = {static_cast<uint8_t*>(address), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

}  // namespace reprise
