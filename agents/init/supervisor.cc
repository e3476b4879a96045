#include "agents/init/supervisor.h"

#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "agents/init/calls.h"
#include "agents/init/faults.h"
#include "agents/init/system.h"

namespace reprise::init {
namespace {

/// A service with no readiness check is ready once it has been quiet for this long. One with a
/// faster timer never is, and gets the limit.
constexpr uint64_t kServiceQuietNs = 250 * kMillisecondNs;
constexpr uint64_t kServiceLimitNs = 2 * kSecondNs;
/// Long enough for the kernel's deferred work (RCU, static keys) to drain.
constexpr uint64_t kKernelQuietNs = 20 * kMillisecondNs;
constexpr uint64_t kKernelLimitNs = 200 * kMillisecondNs;

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGUSR1);
  return signals;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::string describe_end(int status) {
  if (WIFEXITED(status)) return "exited with code " + std::to_string(WEXITSTATUS(status));
  return "died of signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) +
         ")";
}

/// Whether a process younger than `pid` has been orphaned to init, as a daemon that detaches is.
bool left_a_daemon(pid_t pid) {
  const std::string children = read_whole("/proc/1/task/1/children");
  char* next = nullptr;
  long child = std::strtol(children.c_str(), &next, 10);
  while (child != 0 && child < pid) child = std::strtol(next, &next, 10);
  return child != 0;
}

}  // namespace

void Supervisor::block_signals() {
  const sigset_t signals = awaited_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

void Supervisor::run() {
  for (const Program& program : plan_.programs) {
    if (program.kind == Program::Kind::setup) {
      const int status = run_to_end(program);
      if (status != 0) give_up(program.description + " " + describe_end(status));
    } else if (program.kind == Program::Kind::service) {
      start_service(program);
    } else {
      wait_idle(kKernelQuietNs, kKernelLimitNs);
      reap();
      make_kernel_warnings_fatal();
      harness_started_ = true;
      running_[spawn(program)] = &program;
    }
  }
  const sigset_t signals = awaited_signals();
  while (true) {
    if (sigwaitinfo(&signals, nullptr) == SIGUSR1) {
      carry_out_faults(plan_);
    } else {
      reap();
    }
  }
}

pid_t Supervisor::spawn(const Program& program) const {
  const pid_t pid = must(fork(), "start " + program.description);
  if (pid != 0) return pid;
  setsid();
  network_.enter(program.namespace_index);
  const sigset_t signals = awaited_signals();
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  must(chdir(program.folder.c_str()), "enter " + program.folder + " for " + program.description);
  std::vector<char*> arguments = pointers_to(program.arguments);
  std::vector<char*> environment = pointers_to(program.environment);
  environ = environment.data();
  const std::string operation = "run " + program.arguments[0] + " for " + program.description;
  call_monitor(REPRISE_CALL_ADOPT, program.role);
  if (program.uid != 0) {
    must(setgroups(1, &program.gid), operation);
    must(setgid(program.gid), operation);
    must(setuid(program.uid), operation);
  }
  return must(execvp(arguments[0], arguments.data()), operation);
}

int Supervisor::run_to_end(const Program& program) const {
  int status = 0;
  must(waitpid(spawn(program), &status, 0), "wait for " + program.description);
  return status;
}

void Supervisor::start_service(const Program& service) {
  running_[spawn(service)] = &service;
  if (service.ready_port == 0 && service.ready_file.empty() && service.ready_arguments.empty()) {
    wait_idle(kServiceQuietNs, kServiceLimitNs);
    reap();
    return;
  }
  const uint64_t deadline_ns = monotonic_ns() + plan_.ready_limit_ms * kMillisecondNs;
  for (uint64_t pause_ns = kMillisecondNs;; pause_ns = std::min(pause_ns * 2, 4 * kSecondNs)) {
    wait_idle(pause_ns, pause_ns * 2);
    reap();
    const std::string unmet = unmet_condition(service);
    if (unmet.empty()) return;
    if (monotonic_ns() > deadline_ns) {
      give_up(service.description + " is not ready after " + std::to_string(plan_.ready_limit_ms) +
              " ms: " + unmet);
    }
  }
}

std::string Supervisor::unmet_condition(const Program& service) const {
  if (service.ready_port != 0) {
    const std::set<uint32_t> ports = network_.open_ports(service.namespace_index);
    if (ports.contains(service.ready_port)) return "";
    std::string list;
    for (const uint32_t port : ports) list += (list.empty() ? "" : ", ") + std::to_string(port);
    return "nothing listens on port " + std::to_string(service.ready_port) +
           " (open ports: " + (list.empty() ? "none" : list) + ")";
  }
  if (!service.ready_file.empty()) {
    return access(service.ready_file.c_str(), F_OK) == 0 ? "" : "there is no " + service.ready_file;
  }
  Program check = service;
  check.arguments = service.ready_arguments;
  check.role = REPRISE_ROLE_SCHEDULED;
  const int status = run_to_end(check);
  return status == 0 ? "" : check.arguments[0] + " " + describe_end(status);
}

void Supervisor::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (const auto entry = running_.extract(pid)) handle_exit(*entry.mapped(), pid, status);
  }
}

void Supervisor::handle_exit(const Program& program, pid_t pid, int status) {
  if (program.kind == Program::Kind::harness) {
    refuse(program.description + " " + describe_end(status) + " before it reached the snapshot");
    call_monitor(REPRISE_CALL_DONE);
  } else if (harness_started_ && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    // Workers that outlived it would keep its port, and the new one would fail through no fault
    // of its own.
    kill(-pid, SIGKILL);
    while (waitpid(-pid, nullptr, 0) > 0) {
    }
    running_[spawn(program)] = &program;
  } else if (status != 0 || !(harness_started_ || left_a_daemon(pid))) {
    refuse(program.description + " " + describe_end(status) + " before the snapshot");
  }
}

}  // namespace reprise::init
