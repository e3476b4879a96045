#include "triage/event_places.h"

#include "agents/abi/tasks.h"
#include "base/log.h"
#include "triage/fault_site.h"

namespace reprise {
namespace {

constexpr std::pair<uint64_t, std::string_view> kSyscallNames[] = {{0, "read"},
                                                                   {1, "write"},
                                                                   {2, "open"},
                                                                   {3, "close"},
                                                                   {4, "stat"},
                                                                   {5, "fstat"},
                                                                   {7, "poll"},
                                                                   {8, "lseek"},
                                                                   {9, "mmap"},
                                                                   {10, "mprotect"},
                                                                   {11, "munmap"},
                                                                   {12, "brk"},
                                                                   {14, "rt_sigprocmask"},
                                                                   {16, "ioctl"},
                                                                   {17, "pread64"},
                                                                   {18, "pwrite64"},
                                                                   {19, "readv"},
                                                                   {20, "writev"},
                                                                   {21, "access"},
                                                                   {23, "select"},
                                                                   {24, "sched_yield"},
                                                                   {28, "madvise"},
                                                                   {34, "pause"},
                                                                   {35, "nanosleep"},
                                                                   {39, "getpid"},
                                                                   {41, "socket"},
                                                                   {42, "connect"},
                                                                   {43, "accept"},
                                                                   {44, "sendto"},
                                                                   {45, "recvfrom"},
                                                                   {46, "sendmsg"},
                                                                   {47, "recvmsg"},
                                                                   {48, "shutdown"},
                                                                   {49, "bind"},
                                                                   {50, "listen"},
                                                                   {56, "clone"},
                                                                   {57, "fork"},
                                                                   {58, "vfork"},
                                                                   {59, "execve"},
                                                                   {60, "exit"},
                                                                   {61, "wait4"},
                                                                   {62, "kill"},
                                                                   {72, "fcntl"},
                                                                   {73, "flock"},
                                                                   {74, "fsync"},
                                                                   {75, "fdatasync"},
                                                                   {77, "ftruncate"},
                                                                   {82, "rename"},
                                                                   {83, "mkdir"},
                                                                   {86, "link"},
                                                                   {87, "unlink"},
                                                                   {186, "gettid"},
                                                                   {202, "futex"},
                                                                   {228, "clock_gettime"},
                                                                   {230, "clock_nanosleep"},
                                                                   {231, "exit_group"},
                                                                   {232, "epoll_wait"},
                                                                   {233, "epoll_ctl"},
                                                                   {234, "tgkill"},
                                                                   {247, "waitid"},
                                                                   {257, "openat"},
                                                                   {262, "newfstatat"},
                                                                   {263, "unlinkat"},
                                                                   {264, "renameat"},
                                                                   {270, "pselect6"},
                                                                   {271, "ppoll"},
                                                                   {281, "epoll_pwait"},
                                                                   {288, "accept4"},
                                                                   {293, "pipe2"},
                                                                   {316, "renameat2"},
                                                                   {318, "getrandom"},
                                                                   {435, "clone3"}};

/// By reprise_chance.
constexpr std::string_view kChanceNames[] = {"a write",  "a file write", "an fsync",
                                             "a rename", "a connect",    "an allocation",
                                             "a packet", "a KVM ioctl"};

}  // namespace

EventPlaces::EventPlaces(const Outcome& run, Symbolizer& symbolizer)
    : run_(run), symbolizer_(symbolizer) {
  const auto note = [this](const TaskState& task, uint64_t event_count) {
    threads_[task.tid][event_count] = &task;
    if (!task.mappings.empty()) processes_[task.pid][event_count] = &task;
  };
  for (const Moment& moment : run.moments) note(moment.task, moment.event_count);
  for (const TaskState& task : run.tasks) note(task, run.events.size());
}

const TaskState* EventPlaces::nearest(const History& history, uint32_t id, size_t index) {
  const auto states = history.find(id);
  if (states == history.end()) return nullptr;
  const auto next = states->second.upper_bound(index);
  return next != states->second.end() ? next->second : states->second.rbegin()->second;
}

const TaskState* EventPlaces::process_at(uint32_t pid, size_t index) const {
  return nearest(processes_, pid, index);
}

std::string EventPlaces::task_at(size_t index) const {
  const uint64_t site = run_.events[index].site;
  const TaskState* task = nearest(threads_, REPRISE_TASK_THREAD(site), index);
  if (task == nullptr) task = process_at(REPRISE_TASK_PID(site), index);
  return task_label(task ? task->name : "task", REPRISE_TASK_PID(site), REPRISE_TASK_TID(site));
}

Frame EventPlaces::frame_at(const TaskState* process, uint64_t site) const {
  if (process == nullptr) return {.address = site};
  const Stack frames = symbolizer_.frames_at(address_space(*process), site - 1);
  const Stack own = own_frames(frames);
  return own.empty() ? frames.front() : own.front();
}

std::optional<Frame> EventPlaces::position_of(const TaskState& task) const {
  const Stack own = own_frames(unwind_task(task, symbolizer_));
  return own.empty() ? std::nullopt : std::optional(own.front());
}

std::string syscall_name(uint64_t number) {
  for (const auto& [known, name] : kSyscallNames) {
    if (known == number) return std::string(name);
  }
  return fmt::format("system call {}", number);
}

std::string describe_site(uint64_t site) {
  const uint64_t number = site - REPRISE_SITE_CLASS(site);
  switch (REPRISE_SITE_CLASS(site)) {
    case REPRISE_SITE_SYSCALL:
      return "before " + syscall_name(number);
    case REPRISE_SITE_SYSRET:
      return "after " + syscall_name(number);
    case REPRISE_SITE_TICK:
      return "at a timer tick";
    case REPRISE_SITE_CHANCE:
      if (number < std::size(kChanceNames)) return fmt::format("at {}", kChanceNames[number]);
      [[fallthrough]];
    default:
      return fmt::format("at {:#x}", site);
  }
}

std::string task_label(std::string_view name, uint32_t pid, uint32_t tid) {
  if (tid >= REPRISE_FIRST_FIBER) {
    return fmt::format("{}[{}/task {}]", printable(name), pid, tid - REPRISE_FIRST_FIBER);
  }
  if (pid == tid) return fmt::format("{}[{}]", printable(name), pid);
  return fmt::format("{}[{}/{}]", printable(name), pid, tid);
}

}  // namespace reprise
