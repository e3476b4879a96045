#include "agents/driver/command.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "agents/abi/shared.h"
#include "agents/driver/guest_calls.h"
#include "agents/driver/guest_files.h"
#include "base/error.h"
#include "protocols/encoding.h"

namespace reprise {
namespace {

constexpr char kStandardInputPath[] = "/tmp/input";
constexpr int kSyscallStop = SIGTRAP | 0x80;
/// Half of what a pipe holds: nobody reads the output of a command that is being started.
constexpr uint64_t kMostEarlyOutputBytes = 32 << 10;

bool write_input_file(const std::string& path, std::string_view contents) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (fd < 0) return false;
  const ssize_t written = write(fd, contents.data(), contents.size());
  close(fd);
  return written == std::ssize(contents);
}

bool may_name_input(pid_t child, uint64_t address) {
  std::string path;
  while (path.size() < PATH_MAX && path.find('\0') == kNowhere) {
    const long word = ptrace(PTRACE_PEEKDATA, child, address + path.size(), nullptr);
    path += encode_integer(word, sizeof word, /*big_endian=*/false);
  }
  path.resize(std::strlen(path.c_str()));
  return contains(path, "stdin") || path.ends_with("/0") || path == kStandardInputPath;
}

/// Holding a program too early costs only time, so this knows just the calls of a usual start.
bool is_blind_to_input(pid_t child, const __ptrace_syscall_info& call, uint64_t& output_bytes) {
  const uint64_t* arguments = call.entry.args;
  const auto first_fd = static_cast<int>(arguments[0]);
  switch (call.entry.nr) {
    case SYS_mmap:
      return (arguments[3] & MAP_ANONYMOUS) != 0 || static_cast<int>(arguments[4]) != STDIN_FILENO;
    case SYS_write:
      return (output_bytes += arguments[2]) < kMostEarlyOutputBytes && first_fd <= STDERR_FILENO;
    case SYS_read:
    case SYS_pread64:
    case SYS_fstat:
    case SYS_lseek:
    case SYS_close:
    case SYS_ioctl:
    case SYS_fcntl:
    case SYS_getdents64:
      return first_fd != STDIN_FILENO;
    case SYS_openat:
    case SYS_newfstatat:
    case SYS_statx:
      return first_fd != STDIN_FILENO && !may_name_input(child, arguments[1]);
    case SYS_open:
    case SYS_stat:
    case SYS_access:
    case SYS_readlink:
      return !may_name_input(child, arguments[0]);
    default:
      return std::ranges::count(
                 std::initializer_list<uint64_t>{
                     REPRISE_SYSCALL,     SYS_execve,         SYS_brk,
                     SYS_mprotect,        SYS_munmap,         SYS_madvise,
                     SYS_arch_prctl,      SYS_prctl,          SYS_set_tid_address,
                     SYS_set_robust_list, SYS_rseq,           SYS_prlimit64,
                     SYS_getrlimit,       SYS_setrlimit,      SYS_getrandom,
                     SYS_rt_sigaction,    SYS_rt_sigprocmask, SYS_sigaltstack,
                     SYS_getpid,          SYS_gettid,         SYS_getuid,
                     SYS_geteuid,         SYS_getgid,         SYS_getegid,
                     SYS_getcwd,          SYS_uname,          SYS_sysinfo,
                     SYS_futex,           SYS_personality,    SYS_sched_getaffinity,
                     SYS_clock_gettime,   SYS_gettimeofday,   SYS_time,
                     SYS_tgkill,          SYS_exit_group},
                 call.entry.nr) != 0;
  }
}

/// False if the child ends first.
bool run_until_input_matters(pid_t child) {
  uint64_t output_bytes = 0;
  for (int status = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
    const int stop = WSTOPSIG(status);
    if (stop == SIGTRAP) {  // After an exec.
      ptrace(PTRACE_SETOPTIONS, child, nullptr, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC);
    } else if (stop == kSyscallStop) {
      __ptrace_syscall_info call{};
      ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call);
      if (call.op == PTRACE_SYSCALL_INFO_ENTRY && !is_blind_to_input(child, call, output_bytes))
        return true;
    }
    ptrace(PTRACE_SYSCALL, child, nullptr, stop == SIGTRAP || stop == kSyscallStop ? 0L : stop);
  }
  return false;
}

}  // namespace

Command::Command(const InputSpec& spec)
    : spec_(spec), program_(find_guest_program(spec.table["command"].at(0).text)) {
  setenv(REPRISE_COMMAND_VARIABLE, "1", 1);
}

std::unique_ptr<Link> Command::start_on_pipe() const {
  std::array<int, 2> input{};
  if (pipe2(input.data(), O_CLOEXEC) != 0) return nullptr;
  const Started started = spawn("", input[0], /*traced=*/false);
  close(input[0]);
  fcntl(input[1], F_SETFL, O_NONBLOCK);
  auto link = std::make_unique<Link>(started.output, input[1], started.child);
  return started.child > 0 ? std::move(link) : nullptr;
}

std::unique_ptr<Link> Command::start_on_file(std::string_view contents,
                                             uint32_t file_number) const {
  std::string path = kStandardInputPath + std::to_string(file_number);
  if (spec_.protocol == Protocol::json) path += ".json";
  if (spec_.protocol == Protocol::yaml) path += ".yaml";
  if (!write_input_file(path, contents)) return nullptr;
  const Started started = spawn(path, STDIN_FILENO, /*traced=*/false);
  auto link = std::make_unique<Link>(started.output, -1, started.child);
  return started.child > 0 ? std::move(link) : nullptr;
}

void Command::start_and_hold() {
  const int input = open(kStandardInputPath, O_RDONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  const Started started = spawn("", input, /*traced=*/true);
  close(input);
  held_ = std::make_unique<Link>(started.output, -1, started.child);
  held_child_ = started.child;
  if (started.child > 0 && run_until_input_matters(started.child)) return;
  std::array<char, kMostEarlyOutputBytes> output{};
  const ssize_t size = read(started.output, output.data(), output.size());
  std::ignore = write(STDERR_FILENO, output.data(), std::max<ssize_t>(size, 0));
  throw UsageError(std::string(kCommandIgnoresInput));
}

std::unique_ptr<Link> Command::release(std::string_view contents) {
  std::unique_ptr<Link> link = std::move(held_);
  if (!write_input_file(kStandardInputPath, contents)) return nullptr;
  ptrace(PTRACE_DETACH, held_child_, nullptr, nullptr);
  return link;
}

Command::Started Command::spawn(const std::string& file, int input, bool traced) const {
  std::vector<std::string> words;
  for (const Json& word : spec_.table["command"]) words.push_back(replaced(word.text, "@@", file));
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  std::array<int, 2> output{};
  if (pipe2(output.data(), O_CLOEXEC) != 0) return {};
  // posix_spawn would spend 128 system calls on resetting signals.
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    dup2(input, STDIN_FILENO);
    dup2(output[1], STDOUT_FILENO);
    if (traced) ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    execv(program_.c_str(), arguments.data());
    _exit(127);
  }
  close(output[1]);
  return {child, output[0]};
}

}  // namespace reprise
