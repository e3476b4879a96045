#pragma once

#include "fuzzer/fuzzer.h"
#include "fuzzer/statistics_files.h"
#include "workspace/analysis/search_audit.h"
#include "workspace/stop_signals.h"

namespace reprise {

/// Answers a stop signal while a campaign is being built, booted and loaded, none of which can be
/// asked to stop: it sees that the folder has statistics, and ends the process.
class StartUpSupervisor {
 public:
  /// `files` outlives this object.
  StartUpSupervisor(const fs::path& folder, StatisticsFiles& files, CampaignDescription campaign,
                    bool for_ci);
  /// Answers one too, because a compiler that got the same Ctrl-C fails before the next tick.
  ~StartUpSupervisor();

 private:
  void exit_if_stopped();

  fs::path folder_;
  StatisticsFiles& files_;
  CampaignDescription campaign_;
  bool for_ci_;
  std::optional<Ticker> ticker_;
};

/// Attends to a running campaign from a thread of its own: shows the status line, keeps the
/// statistics files current, and stops the fuzzer on a stop signal.
///
/// A hanging run can hold a worker for many seconds. If that delays a stop, the supervisor writes
/// the queue and the statistics, and ends the process itself.
class FuzzSupervisor {
 public:
  /// The references outlive this object. For CI the status is plain lines even on a terminal, and
  /// earlier findings leave the exit code alone.
  FuzzSupervisor(Fuzzer& fuzzer, const OutputFolder& folder, SearchAudit& audit,
                 size_t earlier_findings, StatisticsFiles& files, CampaignDescription campaign,
                 bool for_ci);

  /// Counts a new finding, and prints `line` above the status line.
  void announce_finding(const std::string& line);

  /// Call when the workers have returned. Writes the last statistics and returns the exit code, or
  /// throws what stopped the campaign. Unless one has come, signals then end the process again.
  int finish();

 private:
  void tick();
  /// Counts no entry that is not on the disk yet.
  Statistics stored_statistics() const;
  void show_status(const Statistics& statistics) const;
  void clear_status() const;
  int conclude();

  Fuzzer& fuzzer_;
  const OutputFolder& folder_;
  SearchAudit& audit_;
  const bool for_ci_;
  StatisticsFiles& files_;
  CampaignDescription campaign_;
  const bool on_terminal_;
  const size_t tolerated_findings_;

  std::mutex mutex_;
  size_t finding_count_;
  uint64_t ticks_ = 0;
  uint64_t ticks_since_signal_ = 0;
  std::exception_ptr failure_;
  std::optional<Ticker> ticker_;
};

}  // namespace reprise
