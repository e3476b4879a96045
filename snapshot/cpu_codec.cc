#include "snapshot/cpu_codec.h"

namespace reprise {

void encode(const CpuState& state, proto::CpuState& message) {
  const auto text = [](const auto& items) { return std::string(text_of(array_bytes(items))); };
  message.set_profile(text(state.profile));
  message.set_regs(text(state.regs));
  message.set_sregs(text(state.sregs));
  message.set_xsave(text(state.xsave));
  message.set_xcrs(text(state.xcrs));
  message.set_debugregs(text(state.debugregs));
  message.set_events(text(state.events));
  message.set_msrs(text(state.msrs));
}

CpuState decode(const proto::CpuState& message) {
  return {array_from<CpuidLeaf>(bytes_of(message.profile())),
          to_bytes(message.regs()),
          to_bytes(message.sregs()),
          to_bytes(message.xsave()),
          to_bytes(message.xcrs()),
          to_bytes(message.debugregs()),
          to_bytes(message.events()),
          array_from<Msr>(bytes_of(message.msrs()))};
}

}  // namespace reprise
