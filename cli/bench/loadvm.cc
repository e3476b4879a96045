#include "cli/bench/loadvm.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/subprocess.h"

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

/// Sends one QMP command and waits for its answer, which must be empty.
void ask_qemu(const Fd& socket, const std::string& command) {
  write_all(socket.get(), bytes_of(command), "QEMU's monitor");
  std::string answer;
  while (answer.find(R"("return")") == answer.npos || !answer.ends_with('\n')) {
    char text[1024];
    const ssize_t count = ::read(socket.get(), text, sizeof text);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0 || answer.find(R"("error")") != answer.npos) break;
    answer.append(text, count);
  }
  if (answer.find(R"("return": "")") == answer.npos &&
      answer.find(R"("return": {})") == answer.npos) {
    throw HostError(fmt::format("QEMU failed at {}: {}", command, printable(answer)));
  }
}

std::string monitor_command(std::string_view line) {
  return fmt::format(
      R"({{"execute": "human-monitor-command", "arguments": {{"command-line": "{}"}}}})", line);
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
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) throw_errno("socketpair");
  const Fd ours(ends[0]);
  Fd theirs(ends[1]);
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
  ask_qemu(ours, R"({"execute": "qmp_capabilities"})");
  ask_qemu(ours, monitor_command("savevm start"));
  std::vector<double> times(3);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    ask_qemu(ours, monitor_command("loadvm start"));
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[1];
}

}  // namespace reprise
