#include "agents/init/errand.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "agents/abi/errand.h"
#include "agents/init/calls.h"

namespace reprise::init {
namespace {

constexpr char kToolFolder[] = "/reprise/tools";
constexpr char kBusyBox[] = "/reprise/tools/busybox";
constexpr int kCannotRun = 126;
constexpr int kFirstSignalCode = 128;

reprise_errand_piece& errand_piece() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the shared memory has a fixed address.
  return *reinterpret_cast<reprise_errand_piece*>(REPRISE_SHARED_ADDRESS + REPRISE_ERRAND_OFFSET);
}

void take_errand_step(reprise_errand_step step) {
  // Anybody can send init a signal.
  if (syscall(REPRISE_SYSCALL, REPRISE_CALL_ERRAND, step) != 0) _exit(0);
}

std::string fetch_errand() {
  std::string order;
  do {
    take_errand_step(REPRISE_ERRAND_FETCH);
    order.append(errand_piece().bytes, errand_piece().size);
  } while (errand_piece().size != 0);
  return order;
}

[[noreturn]] void become_errand(const std::string& order, const Program& harness, int output) {
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const std::string_view tools = std::string_view(order).substr(order.find('\0') + 1);
  mkdir(kToolFolder, 0755);
  const int file = open(kBusyBox, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);
  std::ignore = write(file, tools.data(), tools.size());
  close(file);
  std::ignore = chdir(harness.folder.c_str());
  for (const std::string& variable : harness.environment) putenv(strdup(variable.c_str()));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execl(kBusyBox, "sh", "-c", order.c_str(), nullptr);
  std::perror("cannot start a shell in the guest");
  _exit(kCannotRun);
}

}  // namespace

void start_errand(const Program& harness, const Network& network) {
  if (fork() != 0) return;
  network.enter(harness.namespace_index);
  const std::string order = fetch_errand();
  int ends[2];
  must(pipe2(ends, O_CLOEXEC), "make a pipe");
  const pid_t shell = fork();
  if (shell == 0) become_errand(order, harness, ends[1]);
  close(ends[1]);

  // The kernel refuses to read into the shared memory, which lies among its own addresses.
  std::string text(REPRISE_ERRAND_PIECE_BYTES, '\0');
  for (ssize_t size = 0; (size = read(ends[0], text.data(), text.size())) > 0;) {
    errand_piece().size = text.copy(errand_piece().bytes, size);
    take_errand_step(REPRISE_ERRAND_PRINT);
  }
  int status = 0;
  waitpid(shell, &status, 0);
  errand_piece().size =
      WIFEXITED(status) ? WEXITSTATUS(status) : kFirstSignalCode + WTERMSIG(status);
  take_errand_step(REPRISE_ERRAND_END);
  _exit(0);
}

}  // namespace reprise::init
