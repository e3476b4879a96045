#pragma once

#include <optional>

#include "base/files.h"

namespace reprise {

/// QEMU's own way back to a snapshot, as a peer for the reset: `loadvm` of a guest with 256 MiB
/// that has written 100 pages and left the rest zero.
class Loadvm {
 public:
  explicit Loadvm(fs::path folder) : folder_(std::move(folder)) {}

  /// Writes the guest and its disk into the folder, if QEMU and qemu-img are installed.
  void prepare() const;
  /// QEMU, if `prepare` succeeded.
  std::optional<fs::path> program() const;
  /// The median time from a request to its answer, on this host's KVM.
  double microseconds() const;

 private:
  fs::path folder_;
};

}  // namespace reprise
