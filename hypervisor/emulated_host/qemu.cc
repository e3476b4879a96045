#include "hypervisor/emulated_host/qemu.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/anonymous_files.h"
#include "base/error.h"
#include "base/log.h"
#include "hypervisor/emulated_host/qmp_client.h"

namespace reprise {
namespace {

constexpr size_t kFailureLines = 25;

}  // namespace

std::vector<std::string> qemu_command(uint64_t ram_bytes) {
  const std::optional<fs::path> qemu = find_on_path("qemu-system-x86_64");
  if (!qemu) {
    throw HostError("the emulated host needs qemu-system-x86_64; install qemu-system-x86");
  }
  // clang-format off
  return {
      qemu->string(), "-nodefaults", "-no-user-config", "-no-reboot",
      "-display", "none",
      "-accel", "tcg",
      "-machine", "pc,memory-backend=ram,smm=off,vmport=off,i8042=off,hpet=off",
      "-bios", "qboot.rom",
      // Five-level tables lengthen every nested page walk. Without ERMS and FSRM, Linux and glibc
      // avoid `rep movsb`, which is emulated a byte at a time. MPX and protection keys are more
      // state to switch at each exit. Without ACPI, Linux needs the PIC wired straight to the CPU.
      "-cpu", "max,la57=off,erms=off,fsrm=off,mpx=off,pku=off,apic=off",
      "-m", fmt::format("{}B,slots=3,maxmem={}B", ram_bytes, 2 * REPRISE_WINDOW_ADDRESS),
      "-device", fmt::format("pc-dimm,memdev=window,addr={}", REPRISE_WINDOW_ADDRESS),
      "-device", fmt::format("pc-dimm,memdev=live,addr={}", REPRISE_LIVE_RAM_ADDRESS),
      "-device", fmt::format("pc-dimm,memdev=saved,addr={}", REPRISE_SAVED_RAM_ADDRESS),
      "-serial", "chardev:console",
      "-serial", "chardev:doorbell",
      "-mon", "chardev=control,mode=control"};
  // clang-format on
}

Qemu::Qemu(const QemuOptions& options) : console_(memory_file("the console")) {
  const Fd window = memory_file("the window", REPRISE_WINDOW_BYTES);
  window_ = Mapping(REPRISE_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, window.get());
  Fd doorbell;
  Fd control;
  std::tie(doorbell_, doorbell) = connected_sockets();
  std::tie(control_, control) = connected_sockets();
  ::fcntl(console_.get(), F_SETFL, O_APPEND);

  std::vector<std::string> command = options.command;
  const auto add_memory = [&](const char* id, int file, const char* sharing) {
    command.emplace_back("-object");
    command.push_back(fmt::format("memory-backend-file,id={},mem-path=/proc/self/fd/{},size={},{}",
                                  id, file, ::lseek(file, 0, SEEK_END), sharing));
  };
  const Fd no_guest = memory_file("guest RAM", REPRISE_GUEST_RAM_BYTES);
  const int guest_ram = options.guest_ram_file < 0 ? no_guest.get() : options.guest_ram_file;
  const char* sharing = options.write_ram_file ? "share=on" : "reserve=off";
  add_memory("ram", options.ram_file, sharing);
  add_memory("live", guest_ram, sharing);
  add_memory("saved", guest_ram, sharing);
  add_memory("window", window.get(), "share=on");
  command.insert(command.end(),
                 {"-chardev", "file,id=console,path=/proc/self/fd/2,append=on",  //
                  "-chardev", fmt::format("socket,id=doorbell,fd={}", doorbell.get()), "-chardev",
                  fmt::format("socket,id=control,fd={}", control.get())});
  process_.emplace(SpawnOptions{
      .command = command,
      .output_fd = console_.get(),
      .error_fd = console_.get(),
      .inherited_fds = {options.ram_file, guest_ram, window.get(), doorbell.get(), control.get()},
      .own_process_group = true});
}

void Qemu::save(const Fd& file) { migrate("migrate", file); }

void Qemu::resume(const Fd& file) { migrate("migrate-incoming", file); }

void Qemu::migrate(std::string_view command, const Fd& file) {
  QmpClient qmp(control_, [this] { return read_socket(control_); });
  // x-ignore-shared leaves RAM and the window out of the stream.
  qmp.execute("migrate-set-capabilities",
              R"({"capabilities": [{"capability": "events", "state": true},
                                   {"capability": "x-ignore-shared", "state": true}]})");
  qmp.execute("getfd", R"({"fdname": "state"})", file.get());
  qmp.execute(command, R"({"uri": "fd:state"})");
  qmp.await_migration();
}

uint32_t Qemu::phase() const { return __atomic_load_n(&window().phase, __ATOMIC_ACQUIRE); }

void Qemu::await_phase(reprise_host_phase wanted) {
  while (phase() < wanted) await_doorbell();
}

std::string Qemu::output(uint64_t skip) const {
  const uint64_t end = __atomic_load_n(&window().output_written, __ATOMIC_ACQUIRE);
  const uint64_t oldest = end - std::min<uint64_t>(end, REPRISE_OUTPUT_BYTES);
  std::string text;
  for (uint64_t at = std::max(skip, oldest); at < end; ++at) {
    text += static_cast<char>(window().output[at % REPRISE_OUTPUT_BYTES]);
  }
  return text;
}

void Qemu::ring_doorbell() {
  // A full socket already holds rings, and a closed one shows at the next wait.
  ::send(doorbell_.get(), "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void Qemu::await_doorbell() {
  if (exit_seen_) fail(fmt::format("lost its program (exit code {})", exit_code()));
  // After an exit the caller looks once more, for what the program sent just before it.
  exit_seen_ = phase() == REPRISE_HOST_EXITED;
  if (!exit_seen_) read_socket(doorbell_);
  log_new_output();
}

std::string Qemu::read_socket(const Fd& socket) {
  // Counting slices, not the clock, keeps a suspended process from timing out when it goes on.
  std::chrono::seconds waited{0};
  pollfd source{.fd = socket.get(), .events = POLLIN};
  for (int ready = 0; ready <= 0;) {
    ready = ::poll(&source, 1, patience_ ? 1000 : -1);
    if (ready < 0 && errno != EINTR) throw_errno("poll");
    if (ready == 0 && ++waited >= *patience_) {
      fail(fmt::format("did not answer for {} s", waited.count()));
    }
  }
  char data[4096];
  const ssize_t count = ::read(socket.get(), data, sizeof data);
  if (count <= 0) fail(fmt::format("stopped (QEMU's exit code is {})", process_->wait()));
  return {data, static_cast<size_t>(count)};
}

void Qemu::log_new_output() {
  const uint64_t written = __atomic_load_n(&window().output_written, __ATOMIC_ACQUIRE);
  if (written - logged_bytes_ > REPRISE_OUTPUT_BYTES) logged_bytes_ = written;
  const std::string text = output(logged_bytes_);
  for (size_t start = 0, end; (end = text.find('\n', start)) != std::string::npos;
       start = end + 1) {
    log_debug("inside: {}", printable(text.substr(start, end - start)));
    logged_bytes_ += end + 1 - start;
  }
}

void Qemu::fail(std::string_view cause) const {
  std::string console = read_text_file(fmt::format("/proc/self/fd/{}", console_.get()));
  std::string message = fmt::format("the emulated host {}", cause);
  for (std::string text : {output(), std::move(console)}) {
    if (text.ends_with('\n')) text.pop_back();
    if (!text.empty()) message += "\n" + printable(last_lines(text, kFailureLines));
  }
  throw HostError(message);
}

}  // namespace reprise
