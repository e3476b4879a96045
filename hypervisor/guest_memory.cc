#include "hypervisor/guest_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agents/abi/host_window.h"
#include "base/error.h"
#include "hypervisor/emulated_host/channel.h"

namespace reprise {
namespace {

constexpr uint64_t kHugePageBytes = 2 * kMib;
/// A page and its saved copy must not meet in one cache set, or in one slot of an emulator's TLB.
constexpr uint64_t kSavedCopySkew = 37 * kPageBytes;

uint8_t* map_over(uint8_t* address, uint64_t size, int flags, int fd, uint64_t offset = 0) {
  flags |= MAP_FIXED | MAP_NORESERVE;
  if (::mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, static_cast<off_t>(offset)) ==
      MAP_FAILED) {
    throw_errno("cannot map guest RAM");
  }
  // Compilers and other children have no use for gigabytes of page tables.
  ::madvise(address, size, MADV_DONTFORK);
  return address;
}

Mapping reserve(uint64_t size) {
  return {size + kHugePageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE};
}

uint8_t* huge_page_start(const Mapping& mapping) {
  return mapping.data() + (-reinterpret_cast<uintptr_t>(mapping.data()) & (kHugePageBytes - 1));
}

}  // namespace

GuestMemory::GuestMemory(uint64_t ram_bytes)
    : ram_bytes_(ram_bytes),
      reservation_(reserve(ram_bytes)),
      ram_(map_over(huge_page_start(reservation_), ram_bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1)),
      is_dirty_(ram_bytes / kPageBytes) {
  ::madvise(ram_, ram_bytes, MADV_HUGEPAGE);
}

GuestMemory::GuestMemory(uint64_t ram_bytes, const Source& source)
    : ram_bytes_(ram_bytes),
      reservation_(reserve(2 * ram_bytes + kSavedCopySkew)),
      ram_(map_over(huge_page_start(reservation_), ram_bytes, source.sharing, source.file,
                    source.live_offset)),
      saved_(map_over(ram_ + ram_bytes + kSavedCopySkew, ram_bytes, source.sharing, source.file,
                      source.saved_offset)),
      is_dirty_(ram_bytes / kPageBytes) {}

GuestMemory::GuestMemory(uint64_t ram_bytes, int saved_file)
    : GuestMemory(ram_bytes, Source{saved_file, MAP_PRIVATE}) {}

/// QEMU's own mappings of the file do the copying on write.
GuestMemory GuestMemory::of_emulated_host(uint64_t ram_bytes) {
  return {ram_bytes, Source{open_host_memory().get(), MAP_SHARED, REPRISE_LIVE_RAM_ADDRESS,
                            REPRISE_SAVED_RAM_ADDRESS}};
}

ByteView GuestMemory::view(PhysicalAddress address, uint64_t size) const {
  const std::optional<uint64_t> offset = ram_offset(address, size, ram_bytes_);
  return offset ? ByteView(ram_ + *offset, size) : ByteView();
}

void GuestMemory::write(PhysicalAddress address, ByteView bytes) {
  if (bytes.empty()) return;
  const std::optional<uint64_t> offset = ram_offset(address, bytes.size(), ram_bytes_);
  REPRISE_ASSERT(offset);
  std::memcpy(ram_ + *offset, bytes.data(), bytes.size());
  const uint64_t last = (*offset + bytes.size() - 1) / kPageBytes;
  for (uint64_t number = *offset / kPageBytes; number <= last; ++number) mark_dirty(number);
}

void GuestMemory::write_through(PhysicalAddress address, uint8_t byte) {
  const std::optional<uint64_t> offset = ram_offset(address, 1, ram_bytes_);
  REPRISE_ASSERT(offset && has_saved_copy());
  saved_[*offset] = byte;
  ram_[*offset] = byte;
}

void GuestMemory::write_page(PageNumber number, const uint8_t* contents) {
  mark_dirty(number);
  std::memcpy(ram_ + number * kPageBytes, contents, kPageBytes);
}

void GuestMemory::mark_dirty(PageNumber number) {
  REPRISE_ASSERT(number < is_dirty_.size());
  if (is_dirty_[number]) return;
  is_dirty_[number] = true;
  dirty_.push_back(number);
}

void GuestMemory::forget_dirty_pages() {
  for (const PageNumber number : dirty_) is_dirty_[number] = false;
  dirty_.clear();
}

std::vector<PageNumber> GuestMemory::touched_pages() const {
  constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
  const Fd map = Fd::checked(::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
                             "cannot open /proc/self/pagemap");
  Bytes entries(ram_bytes_ / kPageBytes * 8);
  if (::lseek(map.get(), static_cast<off_t>(host_address() / kPageBytes * 8), SEEK_SET) < 0 ||
      read_fully(map.get(), entries, "/proc/self/pagemap") != entries.size()) {
    throw_errno("cannot read /proc/self/pagemap");
  }
  std::vector<PageNumber> pages;
  for (PageNumber number = 0; number < entries.size() / 8; ++number) {
    if (load<uint64_t>(&entries[size_t{number} * 8]) & kPresentOrSwapped) pages.push_back(number);
  }
  return pages;
}

}  // namespace reprise
