#include "campaign/agents/engine_command.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/log.h"
#include "base/resources.h"
#include "base/subprocess.h"

namespace reprise::campaign {
namespace {

constexpr double kEnginePollSeconds = 0.1;
/// `fuzz` saves its work within 1.2 s of a signal.
constexpr double kEngineStopSeconds = 1.4;

bool has_exited(const Subprocess& child) {
  siginfo_t info{};
  return ::waitid(P_PID, child.pid(), &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

std::string last_words_in(const fs::path& log) {
  constexpr std::string_view kLead = "reprise: error: ";
  const std::string text = read_text_file(log);
  const size_t error = text.rfind(kLead);
  std::string words(error != std::string::npos ? text.substr(error + kLead.size())
                                               : last_lines(text, 5));
  words.erase(words.find_last_not_of('\n') + 1);
  return words;
}

}  // namespace

fs::path engine_program() { return own_executable().parent_path() / "reprise"; }

bool run_engine(const Job& job, std::vector<std::string> arguments, const fs::path& folder,
                const std::function<void()>& meanwhile) {
  const std::string name = arguments.at(0);
  arguments.insert(arguments.begin(), engine_program());
  arguments.insert(arguments.end(), {"--accel", job.site.settings.accel});
  fs::create_directories(job.scratch);
  const fs::path log = job.scratch / (name + ".log");
  const Fd output = Fd::checked(::open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644),
                                "cannot write " + log.string());
  Subprocess child({.command = std::move(arguments),
                    .folder = folder,
                    .output_fd = output.get(),
                    .error_fd = output.get(),
                    .own_process_group = true});
  while (!has_exited(child) && rest(job.stop, kEnginePollSeconds)) meanwhile();
  if (!has_exited(child)) {
    ::kill(child.pid(), SIGTERM);
    const double deadline = steady_seconds() + kEngineStopSeconds;
    while (!has_exited(child) && steady_seconds() < deadline) rest({}, 0.02);
    return false;
  }
  const int code = child.wait();
  log_debug("reprise {} said:\n{}", name, printable(read_text_file(log)));
  if (code == 0 || code == 3 || code == 77) return true;
  if (code == 2) throw UsageError(last_words_in(log));
  throw HostError(fmt::format("`reprise {}` ended with {}: {}", name, code, last_words_in(log)));
}

}  // namespace reprise::campaign
