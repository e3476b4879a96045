#include "base/subprocess.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <sstream>

#include "base/anonymous_files.h"
#include "base/error.h"

namespace reprise {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> entries) {
  const size_t added = entries.size();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view key = inherited.substr(0, inherited.find('=') + 1);
    bool overridden = false;
    for (size_t i = 0; i < added; ++i) overridden |= entries[i].starts_with(key);
    if (!overridden) entries.emplace_back(inherited);
  }
  return entries;
}

/// Runs between fork and exec, so it may not allocate. Returns only on failure, with errno set.
void become(const SpawnOptions& options, int parent, char** arguments, char** environment) {
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || ::getppid() != parent) return;
  // We ignore these, and most programs expect to die of them.
  for (const int signal : {SIGPIPE, SIGXFSZ}) ::signal(signal, SIG_DFL);
  if (options.own_process_group) ::setpgid(0, 0);
  ::dup2(options.input_fd >= 0 ? options.input_fd : ::open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
  if (options.output_fd >= 0) ::dup2(options.output_fd, 1);
  if (options.error_fd >= 0) ::dup2(options.error_fd, 2);
  if (options.closes_other_fds && ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) < 0) return;
  for (const int fd : options.inherited_fds) ::fcntl(fd, F_SETFD, 0);
  if (!options.folder.empty() && ::chdir(options.folder.c_str()) < 0) return;
  ::execvpe(arguments[0], arguments, environment);
}

std::string captured_text(const Fd& file) {
  Bytes text(::lseek(file.get(), 0, SEEK_END));
  ::lseek(file.get(), 0, SEEK_SET);
  text.resize(read_fully(file.get(), text, "a command's output"));
  return std::string(text_of(text));
}

}  // namespace

Subprocess::Subprocess(const SpawnOptions& options) {
  REPRISE_ASSERT(!options.command.empty());
  const std::vector<std::string> entries = environment_with(options.environment);
  std::vector<char*> arguments = c_strings(options.command);
  std::vector<char*> environment = c_strings(entries);
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) < 0) throw_errno("pipe");
  const Fd report(ends[0]);
  Fd child_report(ends[1]);

  const int parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw_errno("cannot start " + options.command[0]);
  if (pid_ == 0) {
    become(options, parent, arguments.data(), environment.data());
    const auto code = static_cast<uint8_t>(errno);
    ::_exit(::write(child_report.get(), &code, 1) == 1 ? 127 : 126);
  }
  child_report = Fd();
  uint8_t code = 0;
  if (read_fully(report.get(), {&code, 1}, "a child's status") == 1) {
    wait();
    errno = code;
    throw_errno("cannot start " + options.command[0]);
  }
}

Subprocess::~Subprocess() {
  if (exit_code_) return;
  ::kill(pid_, SIGKILL);
  wait();
}

int Subprocess::wait() {
  if (!exit_code_) {
    int status = 0;
    while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    exit_code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return *exit_code_;
}

CommandResult run_command(SpawnOptions options) {
  const Fd output = memory_file("output");
  const Fd errors = memory_file("errors");
  options.output_fd = output.get();
  options.error_fd = errors.get();
  const int exit_code = Subprocess(options).wait();
  return {exit_code, captured_text(output), captured_text(errors)};
}

std::optional<fs::path> find_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder) / program;
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace reprise
