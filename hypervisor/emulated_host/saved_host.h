#pragma once

#include <map>
#include <memory>

#include "hypervisor/emulated_host/qemu.h"

namespace reprise {

/// Files on this machine, by their path inside the emulated host.
using LibraryFiles = std::map<std::string, fs::path>;

struct SavedHostOptions {
  fs::path kernel_image;
  fs::path kernel_modules;
  fs::path folder;  ///< Holds saved hosts and nothing else.
  uint64_t ram_bytes = 0;
  /// Saved with the machine, because they are large and outlast many builds of a program.
  LibraryFiles libraries;
  int guest_ram_file = -1;  ///< For the resumed machine; no part of what is saved.
};

/// An emulated host that was booted once and saved, so that later ones start in a moment.
///
/// The state is two files: RAM, which each resumed machine maps privately, and the rest as a QEMU
/// migration stream. Only the few most recently used states are kept. Any number of threads and
/// processes may share the folder.
class SavedHost {
 public:
  explicit SavedHost(SavedHostOptions options);

  /// A new machine whose init waits for requests. Boots and saves one first if need be, and again
  /// if the saved one turns out to be damaged.
  std::unique_ptr<Qemu> resume() const;

 private:
  struct Files {
    Fd ram;
    Fd devices;
  };

  std::unique_ptr<Qemu> resume_once(bool discard_saved) const;
  Files open_or_create(bool discard_saved) const;
  void boot_and_save(const fs::path& folder) const;

  SavedHostOptions options_;
  fs::path init_;
  uint64_t tsc_khz_;
  std::vector<std::string> command_;
  fs::path entry_;
};

}  // namespace reprise
