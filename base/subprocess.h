#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace reprise {

struct SpawnOptions {
  std::vector<std::string> command;      ///< The program is looked up on PATH.
  std::vector<std::string> environment;  ///< "KEY=value", added to ours.
  fs::path folder;                       ///< Working folder; ours if empty.
  int input_fd = -1;                     ///< Standard input; /dev/null if -1.
  int output_fd = -1;                    ///< Standard output; ours if -1.
  int error_fd = -1;                     ///< Standard error; ours if -1.
  std::vector<int> inherited_fds;        ///< Stay open under the same numbers.
  bool closes_other_fds = false;         ///< Even those that a library opened without O_CLOEXEC.
  bool own_process_group = false;        ///< Keeps the terminal's Ctrl-C away from it.
};

/// A child that never outlives its owner: it is killed on destruction, and by the kernel if the
/// thread that started it dies.
class Subprocess {
 public:
  /// Throws HostError if the program cannot be started.
  explicit Subprocess(const SpawnOptions& options);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  int pid() const { return pid_; }

  /// The exit code, or 128 plus the signal.
  int wait();

 private:
  int pid_;
  std::optional<int> exit_code_;
};

struct CommandResult {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// Runs a command to its end and captures what it prints.
CommandResult run_command(SpawnOptions options);

std::optional<fs::path> find_on_path(const std::string& program);

}  // namespace reprise
