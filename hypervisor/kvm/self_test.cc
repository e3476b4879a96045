#include "hypervisor/kvm/self_test.h"

#include <cpuid.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "hypervisor/boot/bare_guest.h"
#include "hypervisor/kvm/vcpu.h"

namespace reprise {
namespace {

bool has_hardware_virtualisation() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  const bool vmx = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx >> 5 & 1);
  return vmx || (__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && (ecx >> 2 & 1));
}

/// Shadow page tables would not notice a reset rewriting the guest's own.
std::optional<KvmProblem> nested_paging_problem() {
  for (const std::string parameter : {"kvm_intel/parameters/ept", "kvm_amd/parameters/npt"}) {
    const fs::path path = "/sys/module/" + parameter;
    if (::access(path.c_str(), R_OK) != 0) continue;
    const std::string value = read_text_file(path);
    if (value.starts_with('N') || value.starts_with('0')) {
      return KvmProblem{"KVM runs without nested paging (" + path.string() + ")",
                        "load the module with that parameter on"};
    }
  }
  return std::nullopt;
}

bool small_guest_works() {
  constexpr uint32_t kPages = 4;
  GuestMemory memory(4 * kMib);
  const EntryPoint entry = load_page_toucher(memory, kPages);
  const Vm vm(memory);
  Vcpu vcpu(vm, standard_cpu_profile());
  vcpu.start_at(entry);
  Exit exit = Exit::signal;
  while (exit == Exit::signal) exit = vcpu.run();
  vcpu.restore(vcpu.save());
  return exit == Exit::halt && memory.read<uint8_t>(kTouchedPages + (kPages - 1) * kPageBytes) == 1;
}

}  // namespace

std::optional<KvmProblem> find_kvm_problem() {
  if (!has_hardware_virtualisation()) {
    return KvmProblem{"the CPU offers no hardware virtualisation (no vmx or svm flag)",
                      "turn it on in the firmware, or nested virtualisation on in the hypervisor"};
  }
  if (::access("/dev/kvm", R_OK | W_OK) != 0) {
    if (errno == ENOENT) {
      return KvmProblem{"there is no /dev/kvm",
                        "load kvm_intel or kvm_amd; give a container --device /dev/kvm"};
    }
    return KvmProblem{"this user may not open /dev/kvm", "join the kvm group and log in again"};
  }
  if (auto problem = nested_paging_problem()) return problem;
  try {
    if (small_guest_works()) return std::nullopt;
    return KvmProblem{"a small test guest did not run correctly", "look in the kernel log"};
  } catch (const std::runtime_error& error) {
    return KvmProblem{error.what(), "use Linux 5.15 or later on an x86-64-v3 CPU"};
  }
}

}  // namespace reprise
