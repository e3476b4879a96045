#include "hypervisor/emulated_host/window_channel.h"

namespace reprise {

static_assert(sizeof(reprise_window) <= REPRISE_WINDOW_BYTES);

void WindowChannel::send(ByteView message) {
  write_bytes(object_bytes(uint64_t{message.size()}));
  write_bytes(message);
  ring_doorbell();
}

Bytes WindowChannel::receive() {
  return read_bytes(load<uint64_t>(read_bytes(sizeof(uint64_t)).data()));
}

void WindowChannel::write_bytes(ByteView bytes) {
  reprise_ring& ring = outgoing();
  while (!bytes.empty()) {
    const uint64_t count = reprise_ring_writable(&ring, bytes.size());
    if (count == 0) {
      await_doorbell();
      continue;
    }
    std::memcpy(ring.bytes + ring.written % REPRISE_RING_BYTES, bytes.data(), count);
    if (reprise_ring_advance(&ring.written, count)) ring_doorbell();
    bytes = bytes.subspan(count);
  }
}

Bytes WindowChannel::read_bytes(uint64_t size) {
  reprise_ring& ring = incoming();
  Bytes bytes;
  bytes.reserve(size);
  while (bytes.size() < size) {
    const uint64_t count = reprise_ring_readable(&ring, size - bytes.size());
    if (count == 0) {
      await_doorbell();
      continue;
    }
    const uint8_t* piece = ring.bytes + ring.taken % REPRISE_RING_BYTES;
    bytes.insert(bytes.end(), piece, piece + count);
    if (reprise_ring_advance(&ring.taken, count)) ring_doorbell();
  }
  return bytes;
}

}  // namespace reprise
