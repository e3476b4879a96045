#include "hypervisor/emulated_host/emulated_host.h"

#include <bit>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "binary/shared_libraries.h"
#include "hypervisor/emulated_host/init_requests.h"
#include "hypervisor/emulated_host/saved_host.h"

namespace reprise {
namespace {

constexpr uint64_t kLeastHostRamBytes = uint64_t{2} << 30;
constexpr uint64_t kMostHostRamBytes = REPRISE_WINDOW_ADDRESS / 2;

/// Each size is another saved host, so there are few sizes.
uint64_t host_ram_bytes(uint64_t usable_bytes) {
  const uint64_t kernel_bytes = (uint64_t{192} << 20) + usable_bytes / 32;
  if (usable_bytes > kMostHostRamBytes || usable_bytes + kernel_bytes > kMostHostRamBytes) {
    throw UsageError(fmt::format("the emulated host cannot offer {} MiB", usable_bytes >> 20));
  }
  return std::max(kLeastHostRamBytes, std::bit_ceil(usable_bytes + kernel_bytes));
}

LibraryFiles libraries_of(const std::vector<fs::path>& programs) {
  LibraryFiles files;
  for (const fs::path& program : programs) {
    for (const SharedLibrary& library : shared_libraries(read_file(program), program)) {
      files[fs::path(library.path).lexically_normal()] = library.file;
    }
  }
  return files;
}

/// getenv takes the first match, so the caller's entries win.
std::vector<std::string> with_host_defaults(std::vector<std::string> environment,
                                            const LibraryFiles& libraries) {
  // There is no ld.so.cache inside to lead the loader to unusual folders.
  std::set<fs::path> folders;
  for (const auto& library : libraries) folders.insert(fs::path(library.first).parent_path());
  std::string search;
  for (const fs::path& folder : folders) search += (search.empty() ? "" : ":") + folder.string();
  environment.insert(environment.end(), {"LD_LIBRARY_PATH=" + search, "PATH=/usr/bin:/bin",
                                         "HOME=/tmp", REPRISE_HOST_MARKER "=1"});
  if (const char* level = std::getenv("REPRISE_LOG")) {
    environment.push_back(fmt::format("REPRISE_LOG={}", level));
  }
  return environment;
}

}  // namespace

EmulatedHost::EmulatedHost(const EmulatedHostOptions& options) {
  REPRISE_ASSERT(!options.command.empty());
  std::vector<fs::path> programs = options.programs;
  programs.emplace_back(options.command.front());
  const LibraryFiles libraries = libraries_of(programs);
  qemu_ = SavedHost({.kernel_image = options.kernel_image,
                     .kernel_modules = options.kernel_modules,
                     .folder = options.cache_folder / "hosts",
                     .ram_bytes = host_ram_bytes(options.memory_bytes),
                     .libraries = libraries,
                     .guest_ram_file = options.guest_ram_file})
              .resume();
  log_debug("the emulated host is up");
  for (const fs::path& program : programs) request_program(*qemu_, program, program);
  for (const auto& [path, file] : options.files) request_file(*qemu_, path, file);
  request_run(*qemu_, options.command, with_host_defaults(options.environment, libraries));
  qemu_->await_phase(REPRISE_HOST_RUNNING);
  qemu_->set_patience(std::nullopt);
}

EmulatedHost::~EmulatedHost() = default;

Channel& EmulatedHost::channel() { return *qemu_; }

EmulatedHostResult EmulatedHost::wait() {
  qemu_->await_phase(REPRISE_HOST_EXITED);
  return {qemu_->exit_code(), qemu_->output()};
}

}  // namespace reprise
