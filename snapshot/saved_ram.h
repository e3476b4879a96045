#pragma once

#include "base/fd.h"
#include "hypervisor/ram.h"

namespace reprise {

/// A snapshot's RAM as a sparse file in memory, which every worker maps.
class SavedRam {
 public:
  explicit SavedRam(uint64_t ram_bytes);

  /// `contents` holds one page for each of `pages`.
  void put(std::span<const PageNumber> pages, ByteView contents);

  uint64_t size() const { return ram_bytes_; }
  int file() const { return file_.get(); }

 private:
  uint64_t ram_bytes_;
  Fd file_;
};

}  // namespace reprise
