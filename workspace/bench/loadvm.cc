#include "workspace/bench/loadvm.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/anonymous_files.h"
#include "base/error.h"
#include "base/log.h"
#include "base/subprocess.h"
#include "hypervisor/emulated_host/qmp_client.h"

namespace reprise {
namespace {

constexpr const char* kLoadvmProgram = "qemu-system-x86_64";

Bytes page_touching_firmware() {
  constexpr uint8_t kProgram[] = {
      0xb8, 0x00, 0x10,        //       mov ax, 0x1000
      0xb9, 100,  0x00,        //       mov cx, 100
      0x8e, 0xd8,              // next: mov ds, ax
      0xfe, 0x06, 0x00, 0x00,  //       inc byte [0]
      0x05, 0x00, 0x01,        //       add ax, 0x100
      0xe2, 0xf5,              //       loop next
      0xf4,                    //       hlt
  };
  constexpr uint8_t kResetVector[] = {0xe9, 0x0d, 0x00};  // jmp 0
  Bytes firmware(size_t{64} << 10);
  std::ranges::copy(kProgram, firmware.begin());
  std::ranges::copy(kResetVector, firmware.end() - 16);
  return firmware;
}

std::string read_from_qemu(const Fd& socket) {
  char text[1024];
  const ssize_t count = ::read(socket.get(), text, sizeof text);
  if (count <= 0) throw HostError("QEMU ended while loadvm was being measured");
  return {text, static_cast<size_t>(count)};
}

}  // namespace

void Loadvm::prepare() const {
  if (!find_on_path(kLoadvmProgram) || !find_on_path("qemu-img") ||
      run_command({.command = {"qemu-img", "create", "-f", "qcow2", "loadvm.qcow2", "1M"},
                   .folder = folder_})
              .exit_code != 0) {
    return log_warning("leaving out loadvm: it needs {} and qemu-img", kLoadvmProgram);
  }
  write_file(folder_ / "loadvm.rom", page_touching_firmware());
}

std::optional<fs::path> Loadvm::program() const {
  return fs::exists(folder_ / "loadvm.rom") ? find_on_path(kLoadvmProgram) : std::nullopt;
}

double Loadvm::microseconds() const {
  Fd ours;
  Fd theirs;
  std::tie(ours, theirs) = connected_sockets();
  // clang-format off
  const Subprocess qemu({
      .command = {kLoadvmProgram, "-nodefaults", "-no-user-config", "-display", "none",
                  "-accel", "kvm", "-machine", "microvm,x-option-roms=off,acpi=off",
                  "-m", "256", "-bios", "loadvm.rom", "-drive", "if=none,file=loadvm.qcow2",
                  "-chardev", fmt::format("socket,id=control,fd={}", theirs.get()),
                  "-mon", "chardev=control,mode=control"},
      .folder = folder_,
      .inherited_fds = {theirs.get()}});
  // clang-format on
  theirs = {};
  QmpClient qmp(ours, [&] { return read_from_qemu(ours); });
  qmp.execute("human-monitor-command", R"({"command-line": "savevm start"})");
  std::vector<double> times(3);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    qmp.execute("human-monitor-command", R"({"command-line": "loadvm start"})");
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[1];
}

}  // namespace reprise
