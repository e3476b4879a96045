#pragma once

#include "campaign/database/ledger.h"
#include "campaign/settings.h"

namespace reprise::campaign {

/// Starts a run for each schedule whose latest time, at or before `now`, lies after `since` and has
/// had none. So a time that passed while nothing was running is made up for, once.
void start_scheduled_runs(const Ledger& ledger, const Settings& settings, int64_t since,
                          int64_t now);

/// A webhook's request. Headers that it lacks are empty.
struct Push {
  std::string github_signature;  ///< X-Hub-Signature-256.
  std::string gitlab_token;      ///< X-Gitlab-Token.
  std::string event;             ///< X-GitHub-Event or X-Gitlab-Event.
  std::string body;
};

bool is_authentic(const Push& push, const std::string& secret);

/// A name for the push, the same if it is delivered again. Empty if it calls for no run: another
/// event, another branch, a deletion. Throws UsageError if the body is not a push's JSON.
std::string trigger_of(const Push& push, const std::vector<std::string>& branches);

}  // namespace reprise::campaign
