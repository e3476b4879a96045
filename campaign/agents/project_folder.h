#pragma once

#include "campaign/agents/agent.h"

namespace reprise::campaign {

/// A repository's work folder on this host, as the last step left it on any host. Locked for as
/// long as this object lives.
class ProjectFolder {
 public:
  ProjectFolder(const Job& job, Project received);

  const fs::path& path() const { return path_; }
  /// The subject's, with this host's --accel.
  proto::SourceOptions options() const;

  /// Puts the folder in the store for the next step, and returns the project, which names it.
  Project stored();

  Project project;

 private:
  const Job& job_;
  fs::path path_;
  fs::path label_;  ///< A file with the address that the folder is known to equal, if any.
  Fd lock_;
};

}  // namespace reprise::campaign
