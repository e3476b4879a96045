#include "hypervisor/emulated_host/saved_host.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/resources.h"
#include "hypervisor/emulated_host/host_kernel.h"
#include "hypervisor/emulated_host/init_requests.h"

namespace reprise {
namespace {

constexpr size_t kSavedHostsKept = 6;
constexpr uint64_t kFullDiskBytes = uint64_t{1} << 20;
constexpr std::chrono::seconds kBootPatience{300};
constexpr std::chrono::seconds kResumePatience{60};

Fd open_state_file(const fs::path& path, int flags) {
  return Fd::checked(::open(path.c_str(), flags | O_CLOEXEC, 0644), "cannot open " + path.string());
}

Fd lock_folder(const fs::path& folder) {
  fs::create_directories(folder);
  Fd lock = open_state_file(folder, O_RDONLY | O_DIRECTORY);
  while (::flock(lock.get(), LOCK_EX) < 0) {
    if (errno != EINTR) throw_errno("cannot lock " + folder.string());
  }
  return lock;
}

/// Stands for the contents of a file that is too large to read at every start.
void add_file_identity(ContentKey& key, const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) < 0) throw_errno(path.string());
  key.add(path.filename().string()).add(status.st_size);
  key.add(status.st_mtim.tv_sec).add(status.st_mtim.tv_nsec);
}

/// Machines that still run from a removed state keep its files open and are not disturbed.
void remove_oldest_hosts(const fs::path& folder, size_t kept) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    entries.emplace_back(entry.last_write_time(), entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  for (size_t i = kept; i < entries.size(); ++i) fs::remove_all(entries[i].second);
}

}  // namespace

SavedHost::SavedHost(SavedHostOptions options)
    : options_(std::move(options)),
      init_(resource_folder() / "host_init"),
      tsc_khz_(measure_tsc_khz()),
      command_(qemu_command(options_.ram_bytes)) {
  ContentKey key;
  for (const std::string& word : command_) key.add(word);
  // The measured rate varies in its last digits; steps of 4 MHz keep the clock within 0.2%.
  key.add(host_kernel_arguments((tsc_khz_ + 2'000) / 4'000)).add(read_file(init_));
  add_file_identity(key, command_.front());
  add_file_identity(key, options_.kernel_image);
  for (const auto& [path, file] : options_.libraries) add_file_identity(key.add(path), file);
  entry_ = options_.folder / key.hex();
}

std::unique_ptr<Qemu> SavedHost::resume() const {
  if (!fs::exists(entry_)) return resume_once(false);
  try {
    return resume_once(false);
  } catch (const HostError& error) {
    log_debug("discarding {}: {}", entry_.string(), error.what());
    return resume_once(true);
  }
}

std::unique_ptr<Qemu> SavedHost::resume_once(bool discard_saved) const {
  const Files files = open_or_create(discard_saved);
  QemuOptions machine{
      .command = command_, .ram_file = files.ram.get(), .guest_ram_file = options_.guest_ram_file};
  // Booting added this ROM to the machine.
  machine.command.insert(machine.command.end(),
                         {"-option-rom", "linuxboot_dma.bin", "-incoming", "defer"});
  auto qemu = std::make_unique<Qemu>(machine);
  qemu->set_patience(kResumePatience);
  qemu->resume(files.devices);
  qemu->ring_doorbell();
  qemu->await_phase(REPRISE_HOST_LISTENING);
  return qemu;
}

SavedHost::Files SavedHost::open_or_create(bool discard_saved) const {
  const Fd lock = lock_folder(options_.folder);
  if (discard_saved) fs::remove_all(entry_);
  make_folder_once(entry_, [&](const fs::path& folder) {
    remove_oldest_hosts(options_.folder, kSavedHostsKept);
    try {
      boot_and_save(folder);
    } catch (const HostError&) {
      // QEMU writes its RAM through a mapping, so a full disk kills it without a word.
      if (fs::space(folder).available >= kFullDiskBytes) throw;
      errno = ENOSPC;
      throw_errno("cannot save the emulated host in " + options_.folder.string());
    }
  });
  fs::last_write_time(entry_, fs::file_time_type::clock::now());
  // QEMU wants to be able to write even to a file that it maps privately.
  return {open_state_file(entry_ / "ram", O_RDWR), open_state_file(entry_ / "devices", O_RDONLY)};
}

void SavedHost::boot_and_save(const fs::path& folder) const {
  log_debug("booting an emulated host with {} MiB", options_.ram_bytes >> 20);
  const fs::path initramfs = folder / "initramfs";
  write_file(initramfs, host_initramfs(init_, host_modules(options_.kernel_modules)));
  const Fd ram = open_state_file(folder / "ram", O_RDWR | O_CREAT);
  fs::resize_file(folder / "ram", options_.ram_bytes);

  QemuOptions machine{.command = command_, .ram_file = ram.get(), .write_ram_file = true};
  machine.command.insert(machine.command.end(),
                         {"-kernel", options_.kernel_image.string(), "-initrd", initramfs.string(),
                          "-append", host_kernel_arguments(tsc_khz_)});
  Qemu qemu(machine);
  qemu.set_patience(kBootPatience);
  qemu.await_phase(REPRISE_HOST_LISTENING);
  for (const auto& [path, file] : options_.libraries) request_program(qemu, path, file);
  request_parking(qemu);
  qemu.await_phase(REPRISE_HOST_PARKED);
  qemu.save(open_state_file(folder / "devices", O_WRONLY | O_CREAT));
  fs::remove(initramfs);
}

}  // namespace reprise
