#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/cpio.h"
#include "base/files.h"
#include "hypervisor/emulated_host/channel.h"

namespace reprise {

class Qemu;

struct EmulatedHostOptions {
  fs::path kernel_image;    ///< Debian's bzImage.
  fs::path kernel_modules;  ///< Its lib/modules/RELEASE.
  fs::path cache_folder;    ///< Booted hosts are kept in its folder `hosts`.
  /// What the command may use, guests and files included. Only pages that it touches cost memory.
  uint64_t memory_bytes = uint64_t{1} << 30;
  /// A file of REPRISE_GUEST_RAM_BYTES for GuestMemory::of_emulated_host. It is never written.
  int guest_ram_file = -1;

  /// The first word is the absolute path of a program on this machine, which is copied to the same
  /// path inside, with its shared libraries. It runs as root in /tmp.
  std::vector<std::string> command;
  std::vector<std::string> environment;  ///< "KEY=value". Of ours, only REPRISE_LOG is inherited.
  std::vector<fs::path> programs;        ///< More programs, copied like the first.
  FileTree files;                        ///< Anything else that should exist inside.
};

struct EmulatedHostResult {
  int exit_code = 0;   ///< Or 128 plus the signal.
  std::string output;  ///< The last 4 MiB of standard output and error, interleaved.
};

/// A command running on an emulated x86-64 machine whose kernel offers a real /dev/kvm.
///
/// The machine is QEMU with one vCPU, no network card and no shared folders. It needs no root,
/// does not see the terminal's Ctrl-C, and dies with this object or with the thread that made it.
/// With REPRISE_LOG=debug the command's output is logged as it arrives.
class EmulatedHost {
 public:
  /// Throws HostError if QEMU is missing or the machine does not come up.
  explicit EmulatedHost(const EmulatedHostOptions& options);
  ~EmulatedHost();

  /// The command gets the other end from open_host_channel().
  Channel& channel();

  /// Waits for the command to end. Throws HostError if the machine dies first.
  EmulatedHostResult wait();

 private:
  std::unique_ptr<Qemu> qemu_;
};

inline EmulatedHostResult run_in_emulated_host(const EmulatedHostOptions& options) {
  return EmulatedHost(options).wait();
}

}  // namespace reprise
