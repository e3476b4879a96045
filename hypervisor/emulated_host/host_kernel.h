#pragma once

#include "base/cpio.h"
#include "base/files.h"

namespace reprise {

/// The kernel's modules that make /dev/kvm, in load order.
std::vector<fs::path> host_modules(const fs::path& kernel_modules);

/// An initramfs of `init` and the modules that it loads.
Bytes host_initramfs(const fs::path& init, const std::vector<fs::path>& modules);

std::string host_kernel_arguments(uint64_t tsc_khz);

/// The rate of this machine's time-stamp counter, which QEMU passes through. Takes 2 ms.
uint64_t measure_tsc_khz();

}  // namespace reprise
