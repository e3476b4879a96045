#pragma once

#include <set>

#include "autoharness/text.h"
#include "base/files.h"

namespace reprise::source {

/// The files of a checkout that git does not track. The build may need them, but they may be
/// private, so they never become seeds or tokens, which reports hold and a campaign serves.
class UntrackedFiles {
 public:
  /// `files` is the checkout's folder, and `names` are relative to it. The list is kept beside it.
  static void record(const fs::path& files, const Words& names);

  explicit UntrackedFiles(fs::path files);

  bool has(const std::string& name) const { return names_.contains(name); }
  /// Removes those that are the contents of one, however they got here: by a link, or a script.
  void remove_from(Words& seeds) const;

 private:
  fs::path files_;
  std::set<std::string> names_;
};

}  // namespace reprise::source
