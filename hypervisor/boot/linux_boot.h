#pragma once

#include <string_view>

#include "base/cpio.h"
#include "hypervisor/kvm/cpu_state.h"
#include "hypervisor/ram.h"

namespace reprise {

/// An uncompressed kernel, with the monitor linked in, at its physical addresses.
struct LoadedKernel {
  struct Segment {
    PhysicalAddress address;
    Bytes contents;
  };
  std::vector<Segment> segments;
  PhysicalAddress entry;
  PhysicalAddress end;  ///< Of all that the kernel will use, its bss included.
};

/// A machine just before the kernel's first instruction.
struct BootImage {
  RamImage ram;
  EntryPoint entry;
  /// Their archive belongs in RAM at `files_address`. It may be gigabytes, so `ram` leaves it out.
  FileTree files;
  PhysicalAddress files_address;
};

std::string_view kernel_command_line();

/// Follows the kernel's 64-bit boot protocol. Throws UsageError if the RAM is too small.
BootImage prepare_linux_boot(const LoadedKernel& kernel, FileTree files, uint64_t ram_bytes);

}  // namespace reprise
