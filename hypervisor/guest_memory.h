#pragma once

#include "base/fd.h"
#include "base/mapping.h"
#include "hypervisor/page_mender.h"
#include "hypervisor/ram.h"

namespace reprise {

/// A guest's RAM, and the set of its pages that may differ from the saved copy.
///
/// KVM does not log the host's own writes, so this class offers no way to write that skips the set.
class GuestMemory {
 public:
  /// Zeroed RAM with no saved copy, to boot in.
  explicit GuestMemory(uint64_t ram_bytes);
  /// A copy-on-write view of a file that holds all of RAM, and that is never written.
  GuestMemory(uint64_t ram_bytes, int saved_file);
  /// The same for the file that this emulated host was started with.
  static GuestMemory of_emulated_host(uint64_t ram_bytes);

  uint64_t size() const { return ram_bytes_; }
  bool has_saved_copy() const { return saved_ != nullptr; }
  /// For KVM's memory slots.
  uintptr_t host_address() const { return reinterpret_cast<uintptr_t>(ram_); }

  /// Empty if any of the range lies outside RAM. Guest memory stands still while the vCPU does.
  ByteView view(PhysicalAddress address, uint64_t size) const;
  /// Zero if the address lies outside RAM.
  template <typename T>
  T read(PhysicalAddress address) const {
    const ByteView bytes = view(address, sizeof(T));
    return bytes.empty() ? T{} : load<T>(bytes.data());
  }

  /// The range must lie in RAM.
  void write(PhysicalAddress address, ByteView bytes);
  /// Changes the saved copy too, so that the change survives resets.
  void write_through(PhysicalAddress address, uint8_t byte);

  const uint8_t* page(PageNumber number) const { return ram_ + number * kPageBytes; }
  const uint8_t* saved_page(PageNumber number) const { return saved_ + number * kPageBytes; }
  bool differs_from_saved(PageNumber number) const {
    return std::memcmp(page(number), saved_page(number), kPageBytes) != 0;
  }
  void write_page(PageNumber number, const uint8_t* contents);
  /// Makes the page equal to `contents`, and returns whether it differed.
  bool restore_page(PageNumber number, const uint8_t* contents) {
    return mend_(ram_ + number * kPageBytes, contents);
  }
  bool restore_page(PageNumber number) { return restore_page(number, saved_page(number)); }

  void mark_dirty(PageNumber number);
  const std::vector<PageNumber>& dirty_pages() const { return dirty_; }
  void forget_dirty_pages();

  /// For RAM with no saved copy: the pages that have ever been touched, in order.
  std::vector<PageNumber> touched_pages() const;

 private:
  struct Source {
    int file = -1;
    int sharing = 0;
    uint64_t live_offset = 0;
    uint64_t saved_offset = 0;
  };
  GuestMemory(uint64_t ram_bytes, const Source& source);

  uint64_t ram_bytes_;
  PageMender mend_ = fastest_page_mender();
  Mapping reservation_;
  uint8_t* ram_;
  uint8_t* saved_ = nullptr;
  std::vector<PageNumber> dirty_;
  std::vector<bool> is_dirty_;
};

}  // namespace reprise
