#include "hypervisor/kvm/cpu_state.h"

namespace reprise {

std::vector<std::string> differences(const CpuState& a, const CpuState& b) {
  std::vector<std::string> parts;
  if (a.regs != b.regs) parts.emplace_back("general registers");
  if (a.sregs != b.sregs) parts.emplace_back("segment and control registers");
  if (a.xsave != b.xsave) parts.emplace_back("vector registers");
  if (a.xcrs != b.xcrs) parts.emplace_back("XCR0");
  if (a.debugregs != b.debugregs) parts.emplace_back("debug registers");
  if (a.events != b.events) parts.emplace_back("pending events");
  if (a.msrs != b.msrs) parts.emplace_back("MSRs");
  return parts;
}

}  // namespace reprise
