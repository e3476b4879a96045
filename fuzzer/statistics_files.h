#pragma once

#include <deque>
#include <map>
#include <string>

#include "base/files.h"
#include "fuzzer/statistics.h"

namespace reprise {

/// What fuzzer_stats says about a campaign besides its progress.
struct CampaignDescription {
  std::string target_name;
  std::string command_line;
  uint64_t timeout_ns = 0;
  uint64_t random_seed = 0;
};

/// Keeps fuzzer_stats and plot_data, with AFL++'s keys and columns. Totals go on from those that
/// the folder already holds.
class StatisticsFiles {
 public:
  /// Throws UsageError if a newer version wrote them.
  explicit StatisticsFiles(fs::path folder);

  uint64_t earlier_runs() const { return earlier("execs_done"); }

  /// Rewrites fuzzer_stats and adds a row to plot_data.
  void write(const CampaignDescription& campaign, const Statistics& statistics);

 private:
  uint64_t earlier(const std::string& key) const;
  void write_summary(const CampaignDescription& campaign, const Statistics& now) const;
  void append_row(const Statistics& now) const;

  fs::path folder_;
  std::map<std::string, uint64_t> earlier_;
  uint64_t start_time_;
  std::deque<Statistics> last_minute_{Statistics{}};  ///< What was written, oldest first.
};

}  // namespace reprise
