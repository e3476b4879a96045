#pragma once

#include "agents/abi/host_window.h"
#include "hypervisor/emulated_host/channel.h"

namespace reprise {

/// Either end of a Channel over the window's two rings. Each end brings its own doorbell.
class WindowChannel : public Channel {
 public:
  void send(ByteView message) final;
  Bytes receive() final;

 protected:
  virtual reprise_ring& outgoing() = 0;
  virtual reprise_ring& incoming() = 0;
  virtual void ring_doorbell() = 0;
  /// Sleeps until the other end has rung. May return early.
  virtual void await_doorbell() = 0;

 private:
  void write_bytes(ByteView bytes);
  Bytes read_bytes(uint64_t size);
};

}  // namespace reprise
