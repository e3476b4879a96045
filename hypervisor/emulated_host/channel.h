#pragma once

#include <memory>

#include "base/fd.h"

namespace reprise {

/// Carries whole messages, in order, between this process and a program in the emulated host.
///
/// Both calls sleep while they wait and are not disturbed by signals. `send` returns once the
/// message fits in the shared window, so both ends must not send large messages at the same time.
/// Outside, both throw HostError, with the end of the host's output, once the program has ended.
/// One thread at a time may use a channel.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void send(ByteView message) = 0;
  virtual Bytes receive() = 0;
};

bool in_emulated_host();

/// The emulated host's physical memory. Throws UsageError anywhere else, where the addresses of
/// agents/abi/host_window.h are somebody's real memory.
Fd open_host_memory();

/// The inner end, for the program that an EmulatedHost started. Open it once.
std::unique_ptr<Channel> open_host_channel();

}  // namespace reprise
