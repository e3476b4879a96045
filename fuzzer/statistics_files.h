#pragma once

#include <deque>
#include <string>

#include "base/files.h"
#include "fuzzer/statistics.h"
#include "model/fuzzer_stats.h"

namespace reprise {

/// What fuzzer_stats says about a campaign besides its progress.
struct CampaignDescription {
  std::string target_name;
  std::string command_line;
  uint64_t timeout_ns = 0;
  uint64_t random_seed = 0;
  bool finished = false;
  std::string not_tested;  ///< Why finding nothing says nothing about the target.
};

/// `text` as fuzzer_stats holds it: afl-whatsup hands values to a shell, and afl-plot to a browser.
std::string inert_text(std::string text);

struct PlotRow {
  uint64_t seconds = 0;
  uint64_t executions = 0;
  uint64_t edges = 0;
  double executions_per_second = 0;
};

/// The whole rows of the plot_data in a folder.
std::vector<PlotRow> read_plot_rows(const fs::path& folder);

/// Keeps fuzzer_stats and plot_data, with AFL++'s keys and columns. Totals go on from those that
/// the folder already holds.
class StatisticsFiles {
 public:
  /// Throws UsageError if a newer version wrote them.
  explicit StatisticsFiles(fs::path folder);

  uint64_t earlier_runs() const { return earlier("execs_done"); }
  uint64_t start_time() const { return start_time_; }

  /// Rewrites fuzzer_stats and adds a row to plot_data.
  void write(const CampaignDescription& campaign, const Statistics& statistics);

 private:
  uint64_t earlier(const std::string& key) const { return earlier_.number(key); }
  void write_summary(const CampaignDescription& campaign, const Statistics& now) const;
  void append_row(const Statistics& now) const;

  fs::path folder_;
  FuzzerStats earlier_;
  uint64_t start_time_;
  std::deque<Statistics> last_minute_{Statistics{}};  ///< What was written, oldest first.
};

}  // namespace reprise
