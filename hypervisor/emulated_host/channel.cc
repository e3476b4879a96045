#include "hypervisor/emulated_host/channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/fd.h"
#include "base/mapping.h"
#include "hypervisor/emulated_host/window_channel.h"

namespace reprise {
namespace {

Fd open_host_device(const char* path) {
  return Fd::checked(::open(path, O_RDWR | O_NOCTTY | O_CLOEXEC), path);
}

class InnerChannel final : public WindowChannel {
 public:
  InnerChannel()
      : window_(REPRISE_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, open_host_memory().get(),
                REPRISE_WINDOW_ADDRESS),
        doorbell_(open_host_device("/dev/" REPRISE_DOORBELL_NAME)) {}

 private:
  reprise_window& window() { return *reinterpret_cast<reprise_window*>(window_.data()); }
  reprise_ring& outgoing() override { return window().outward; }
  reprise_ring& incoming() override { return window().inward; }

  void ring_doorbell() override { write_all(doorbell_.get(), bytes_of("!"), "the doorbell"); }

  void await_doorbell() override {
    char rings[256];
    if (::read(doorbell_.get(), rings, sizeof rings) < 0 && errno != EINTR) {
      throw_errno("cannot read the doorbell");
    }
  }

  Mapping window_;
  Fd doorbell_;
};

}  // namespace

bool in_emulated_host() { return std::getenv(REPRISE_HOST_MARKER) != nullptr; }

Fd open_host_memory() {
  if (!in_emulated_host()) throw UsageError("this command runs only inside the emulated host");
  return open_host_device("/dev/mem");
}

std::unique_ptr<Channel> open_host_channel() { return std::make_unique<InnerChannel>(); }

}  // namespace reprise
