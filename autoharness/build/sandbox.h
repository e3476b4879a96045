#pragma once

#include <functional>

#include "autoharness/source.pb.h"
#include "autoharness/text.h"
#include "base/files.h"

namespace reprise::source {

struct Finished {
  int exit_code = 0;
  std::string output;  ///< Standard output and error together. It says so if a limit was met.

  bool ok() const { return exit_code == 0; }
};

/// The `reprise` that belongs with this program.
fs::path reprise_program();

/// Where a repository's code, and every tool that reads it, runs: with no network, none of our
/// environment, one writable folder, and limits on time and memory.
///
/// That folder, the box, holds the repository's copy under the repository's name. Commands start
/// there.
class Sandbox {
 public:
  /// Throws UsageError if this host has no sandbox and the options do not trust the repository.
  Sandbox(const fs::path& box, std::string name, proto::SourceOptions options);

  /// "bubblewrap", "docker", "podman" or "none".
  const std::string& kind() const { return kind_; }
  unsigned jobs() const { return options_.jobs(); }

  /// The repository's copy, as we see it and as commands do.
  fs::path tree() const { return box_ / name_; }
  fs::path inner_tree() const;
  fs::path inner_reprise() const;
  fs::path inner_resources() const;

  /// For our own tools, with arguments that we chose. Several may run at once.
  Finished run(const Words& command, const Words& environment = {}) const;

  /// For the repository's code. Afterwards the box again holds only folders and plain files.
  Finished run_untrusted(const Words& command, const Words& environment = {}) const;

  /// Calls `job` with each index below `count`, on jobs() threads.
  void in_parallel(size_t count, const std::function<void(size_t)>& job) const;

 private:
  Words bubblewrap_prefix() const;
  Words container_prefix(const std::string& container) const;

  fs::path box_;
  std::string name_;
  proto::SourceOptions options_;
  std::string kind_;
};

}  // namespace reprise::source
