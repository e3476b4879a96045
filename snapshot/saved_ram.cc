#include "snapshot/saved_ram.h"

#include <sys/mman.h>
#include <unistd.h>

#include "agents/abi/host_window.h"
#include "base/error.h"

namespace reprise {

SavedRam::SavedRam(uint64_t ram_bytes)
    : ram_bytes_(ram_bytes),
      file_(Fd::checked(::memfd_create("snapshot", MFD_CLOEXEC), "memfd_create")) {
  // An emulated host takes a file of this size only.
  if (::ftruncate(file_.get(), REPRISE_GUEST_RAM_BYTES) < 0) throw_errno("cannot size guest RAM");
}

void SavedRam::put(std::span<const PageNumber> pages, ByteView contents) {
  REPRISE_ASSERT(contents.size() == pages.size() * kPageBytes);
  for (size_t first = 0, end = 0; first < pages.size(); first = end) {
    end = first + 1;
    while (end < pages.size() && pages[end] == pages[end - 1] + 1) ++end;
    ::lseek(file_.get(), static_cast<off_t>(pages[first] * kPageBytes), SEEK_SET);
    write_all(file_.get(), contents.subspan(first * kPageBytes, (end - first) * kPageBytes),
              "the snapshot's RAM");
  }
}

}  // namespace reprise
