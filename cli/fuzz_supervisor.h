#pragma once

#include <condition_variable>
#include <thread>

#include "fuzzer/fuzzer.h"
#include "fuzzer/statistics_files.h"

namespace reprise {

/// Attends to a running campaign from a thread of its own: shows the status line, keeps the
/// statistics files current, and stops the fuzzer on SIGINT, SIGTERM or SIGHUP.
///
/// A hanging run can hold a worker for many seconds. If that delays a stop, the supervisor writes
/// the statistics and ends the process itself.
class FuzzSupervisor {
 public:
  /// The references outlive this object. For CI the status is plain lines even on a terminal, and
  /// earlier findings leave the exit code alone.
  FuzzSupervisor(Fuzzer& fuzzer, size_t earlier_findings, StatisticsFiles& files,
                 CampaignDescription campaign, bool for_ci);
  ~FuzzSupervisor();

  static bool interrupted();

  /// Counts a new finding, and prints `line` above the status line.
  void announce_finding(const std::string& line);

  /// Call when the workers have returned. Writes the last statistics and returns the exit code.
  /// Unless one has come, signals then end the process again.
  int finish();

 private:
  void supervise();
  void end_thread();
  void show_status(const Statistics& statistics) const;
  void clear_status() const;
  int conclude();

  Fuzzer& fuzzer_;
  StatisticsFiles& files_;
  CampaignDescription campaign_;
  const bool on_terminal_;
  const size_t tolerated_findings_;

  std::mutex mutex_;
  size_t finding_count_;
  std::condition_variable wake_;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace reprise
