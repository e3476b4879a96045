#include "executor/guest.h"

#include <algorithm>

namespace reprise {
namespace {

/// Booting takes a few. They cost no virtual time, so they need a budget of their own.
constexpr uint64_t kMostDeviceAccesses = 50'000;

/// Uninstrumented work between two system calls is free in virtual time, however long it takes.
constexpr uint64_t kLongestSPerBusyS = 120;

}  // namespace

Guest::Guest(GuestMemory& memory, CpuProfile profile, uint64_t patience_s, uint64_t busy_limit_ns)
    : memory_(memory),
      vm_(memory),
      vcpu_(vm_, std::move(profile)),
      watchdog_(patience_s,
                kLongestSPerBusyS * std::max<uint64_t>(1, busy_limit_ns / 1'000'000'000)) {}

Stop Guest::stop(Stop::Kind kind) const {
  Stop stop{kind, memory_.read<reprise_report>(REPRISE_IN_CONTROL(report))};
  if (stop.is(REPRISE_STOP_NONE)) stop.kind = Stop::Kind::machine_fault;
  return stop;
}

Stop Guest::resume(const std::function<void()>& on_dirty_ring_full) {
  watchdog_.restart();
  while (true) {
    switch (vcpu_.run()) {
      case Exit::halt:
        return stop(Stop::Kind::monitor);
      case Exit::broken:
        return stop(Stop::Kind::machine_fault);
      case Exit::absent_device:
        if (++device_accesses_ > kMostDeviceAccesses) return stop(Stop::Kind::device_flood);
        break;
      case Exit::dirty_ring_full:
        on_dirty_ring_full();
        break;
      case Exit::signal:
        if (watchdog_.is_stuck(memory_.read<uint64_t>(REPRISE_IN_CONTROL(report.now_ns)) +
                               memory_.read<uint64_t>(REPRISE_IN_SHARED(header.fuel)) +
                               memory_.read<uint64_t>(REPRISE_IN_CONTROL(debug.steps)))) {
          return stop(Stop::Kind::watchdog);
        }
        break;
    }
  }
}

std::string Guest::output(const reprise_report& report) const {
  if (report.output_bytes == 0) return {};
  const std::string_view ring =
      text_of(memory_.view(REPRISE_IN_CONTROL(output), REPRISE_CONSOLE_BYTES));
  const uint64_t size = std::min<uint64_t>(report.output_bytes, ring.size());
  std::string text(ring.substr((report.output_bytes - size) % ring.size(), size));
  return text.append(ring.substr(0, size - text.size()));
}

std::string Guest::message(const reprise_report& report) const {
  const size_t size = std::min<size_t>(report.message_size, sizeof(reprise_control::message));
  return std::string(text_of(memory_.view(REPRISE_IN_CONTROL(message), size)));
}

}  // namespace reprise
