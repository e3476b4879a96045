#include "workspace/accel.h"

#include "base/error.h"
#include "base/log.h"
#include "base/resources.h"
#include "guest_images/image.h"
#include "hypervisor/kvm/self_test.h"
#include "hypervisor/ram.h"

namespace reprise {

void check_accel_flag(const std::string& flag) {
  if (flag.empty() || flag == "auto" || flag == "kvm" || flag == "emulated") return;
  throw UsageError("--accel is auto, kvm or emulated, not \"" + flag + "\"");
}

std::string resolved_accel(const std::string& flag) {
  check_accel_flag(flag);
  if (flag == "emulated") return "emulated";
  const std::optional<KvmProblem> problem = find_kvm_problem();
  if (!problem) return "kvm";
  if (flag == "kvm") {
    throw HostError(fmt::format("cannot use KVM: {}; {}, or use --accel emulated", problem->cause,
                                problem->remedy));
  }
  log_info("using the emulated host, because {}", problem->cause);
  return "emulated";
}

EmulatedHostOptions emulated_host_for(uint64_t guest_bytes, std::vector<std::string> arguments) {
  const KernelPackage kernel = kernel_package();
  arguments.insert(arguments.begin(), own_executable());
  const uint64_t needed = guest_bytes + 512 * kMib;
  return {.kernel_image = kernel.image,
          .kernel_modules = kernel.modules,
          .cache_folder = cache_folder(),
          .memory_bytes = needed,
          .command = std::move(arguments)};
}

std::optional<EmulatedHostOptions> engine_host(const std::string& accel, uint64_t guest_bytes) {
  if (accel == "kvm") return std::nullopt;
  return emulated_host_for(guest_bytes, {"engine"});
}

}  // namespace reprise
