#include "snapshot/saved_ram.h"

#include <unistd.h>

#include "agents/abi/host_window.h"
#include "base/anonymous_files.h"
#include "base/error.h"

namespace reprise {

/// An emulated host takes a file of this size only.
SavedRam::SavedRam(uint64_t ram_bytes)
    : ram_bytes_(ram_bytes), file_(memory_file("guest RAM", REPRISE_GUEST_RAM_BYTES)) {}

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
