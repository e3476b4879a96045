#include "hypervisor/emulated_host/host_kernel.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <ctime>

#include "base/error.h"

namespace reprise {
namespace {

struct ClockPair {
  uint64_t ticks = 0;
  uint64_t ns = 0;
};

/// The two clocks at one moment: of several tries, the one least disturbed.
ClockPair read_clock_pair() {
  ClockPair best;
  uint64_t best_spread = UINT64_MAX;
  for (int attempt = 0; attempt < 32; ++attempt) {
    timespec now{};
    const uint64_t before = __builtin_ia32_rdtsc();
    ::clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    const uint64_t spread = __builtin_ia32_rdtsc() - before;
    if (spread < best_spread) {
      best_spread = spread;
      best = {before + spread / 2, static_cast<uint64_t>(now.tv_sec * 1'000'000'000 + now.tv_nsec)};
    }
  }
  return best;
}

}  // namespace

std::vector<fs::path> host_modules(const fs::path& kernel_modules) {
  std::vector<fs::path> modules;
  for (const char* name :
       {"virt/lib/irqbypass.ko", "arch/x86/kvm/kvm.ko", "arch/x86/kvm/kvm-amd.ko"}) {
    modules.push_back(kernel_modules / "kernel" / name);
    if (!fs::exists(modules.back())) {
      throw HostError("the emulated host needs the kernel module " + modules.back().string());
    }
  }
  return modules;
}

Bytes host_initramfs(const fs::path& init, const std::vector<fs::path>& modules) {
  FileTree tree;
  tree["/init"] = {.mode = S_IFREG | 0755, .contents = read_file(init)};
  tree["/dev/console"] = {.mode = S_IFCHR | 0600, .device_major = 5, .device_minor = 1};
  for (size_t i = 0; i < modules.size(); ++i) {
    const std::string path = fmt::format("/modules/{:02}-{}", i, modules[i].filename().string());
    tree[path] = {.contents = read_file(modules[i])};
  }
  return write_cpio(tree);
}

std::string host_kernel_arguments(uint64_t tsc_khz) {
  return fmt::format(
      // Errors only, such as an out-of-memory kill. A panic resets the machine, which ends QEMU.
      "console=ttyS0 loglevel=4 panic=-1 reboot=t "
      // Calibrating against emulated timers goes wrong on a busy machine.
      "tsc_early_khz={} tsc=reliable no_timer_check "
      // Two serial ports are all the hardware that is used.
      "acpi=off pci=off 8250.nr_uarts=2 "
      // Nothing in here needs protecting, and each of these slows KVM's exits or the boot.
      "mitigations=off nokaslr init_on_alloc=0 randomize_kstack_offset=off audit=0 lsm=capability "
      "nowatchdog cryptomgr.notests "
      // Plain loops copy faster than `rep movsq`, and a first touch should not clear 2 MiB.
      "clearcpuid=rep_good transparent_hugepage=madvise",
      tsc_khz);
}

uint64_t measure_tsc_khz() {
  const ClockPair start = read_clock_pair();
  ClockPair end = start;
  while (end.ns - start.ns < 2'000'000) end = read_clock_pair();
  return static_cast<uint64_t>(1e6 * static_cast<double>(end.ticks - start.ticks) /
                               static_cast<double>(end.ns - start.ns));
}

}  // namespace reprise
