#pragma once

#include <chrono>
#include <optional>

#include "base/mapping.h"
#include "base/subprocess.h"
#include "hypervisor/emulated_host/window_channel.h"

namespace reprise {

struct QemuOptions {
  std::vector<std::string> command;  ///< From qemu_command(), plus what to boot.
  int ram_file = -1;
  int guest_ram_file = -1;  ///< See EmulatedHostOptions.
  /// A machine that will be saved writes its RAM to the file; a resumed one keeps changes private.
  bool write_ram_file = false;
};

/// The emulated machine's hardware. A state resumes only on the command that it was saved from.
std::vector<std::string> qemu_command(uint64_t ram_bytes);

/// A QEMU process, and the outer end of the channel to whatever runs in it.
class Qemu final : public WindowChannel {
 public:
  explicit Qemu(const QemuOptions& options);

  /// Stops the machine for good and writes all its state but RAM to `file`.
  void save(const Fd& file);
  /// The machine must have been started with `-incoming defer`.
  void resume(const Fd& file);

  /// Until this is called with nothing, a wait that lasts longer than `limit` is a failure.
  void set_patience(std::optional<std::chrono::seconds> limit) { patience_ = limit; }

  void ring_doorbell() override;

  /// Waits until init has reached the `wanted` phase or a later one.
  void await_phase(reprise_host_phase wanted);

  int exit_code() const { return static_cast<int>(window().exit_code); }
  /// The last REPRISE_OUTPUT_BYTES of what the command printed after its first `skip` bytes.
  std::string output(uint64_t skip = 0) const;

 private:
  reprise_window& window() const { return *reinterpret_cast<reprise_window*>(window_.data()); }
  uint32_t phase() const;

  reprise_ring& outgoing() override { return window().inward; }
  reprise_ring& incoming() override { return window().outward; }
  void await_doorbell() override;

  void migrate(std::string_view command, const Fd& file);
  /// Waits for data on one of QEMU's sockets.
  std::string read_socket(const Fd& socket);
  void log_new_output();
  [[noreturn]] void fail(std::string_view cause) const;

  Mapping window_;
  Fd doorbell_;
  Fd control_;
  Fd console_;  ///< The kernel's messages and QEMU's own.
  std::optional<std::chrono::seconds> patience_;
  uint64_t logged_bytes_ = 0;
  bool exit_seen_ = false;
  std::optional<Subprocess> process_;
};

}  // namespace reprise
