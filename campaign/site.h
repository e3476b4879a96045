#pragma once

#include "campaign/broker/broker.h"
#include "campaign/database/database.h"
#include "campaign/secrets.h"
#include "campaign/settings.h"
#include "campaign/store/store.h"

namespace reprise::campaign {

/// Marks a campaign's folder, so that checking out a repository around it leaves it out. The
/// process that runs the orchestrator there locks it.
inline constexpr char kFolderMark[] = ".reprise-campaign";

/// What the threads of one process share: the campaign, and the way to its servers.
struct Site {
  /// Makes the campaign's folder, and brings the database's schema up to date.
  Site(Settings campaign, Secrets taken);

  std::unique_ptr<Database> open_database() const;
  /// This host's own files. Any of them can be made again.
  fs::path work() const { return settings.folder / "work"; }
  bool is_fleet() const { return !settings.fleet.broker.empty(); }

  const Settings settings;
  const Secrets secrets;
  BrokerSource brokers;
  std::unique_ptr<Store> store;
  int64_t created = 0;  ///< When the database first met the campaign, in seconds since 1970.
};

/// Also keeps the folder out of git. Throws UsageError if it cannot be written.
void mark_campaign_folder(const fs::path& folder);

}  // namespace reprise::campaign
