#pragma once

#include "model/properties.h"
#include "model/report_policy.h"
#include "triage/coverage/code_coverage.h"
#include "triage/examination.h"
#include "triage/known_inputs.h"

namespace reprise {

// report.json holds these structs under the same names, and docs/reports.md explains each field.
// Add fields; never rename one. Times of day are as utc_time writes them.

struct TargetIdentity {
  std::string name;
  std::string component;
  std::string label;
};

/// One `fuzz` command.
struct RunSummary {
  uint64_t number = 1;  ///< Among the runs on its folder.
  std::string started;
  std::string finished;
  std::string command;
  uint64_t seed = 0;
  std::string accel;
  std::string snapshot;
  uint64_t seconds = 0;
  uint64_t executions = 0;
  uint64_t total_seconds = 0;  ///< With the earlier runs on its folder.
  uint64_t total_executions = 0;
  uint64_t corpus_entries = 0;
  uint64_t new_corpus_entries = 0;
  uint64_t edges = 0;
  uint64_t watchdog_stops = 0;
  std::string not_tested;  ///< Why finding nothing says nothing about the target; else empty.
};

struct Versions {
  std::string reprise;  ///< That fuzzed; empty if it left no record.
  std::string analyzer;
  std::string guest_kernel;
  std::vector<std::string> compilers;
};

enum class FindingStatus {
  fresh,       ///< Written "new".
  regressed,   ///< It had been fixed.
  open,        ///< An earlier run had it too.
  unverified,  ///< An earlier run had it, and it could be neither found nor ruled out.
  slow,        ///< A suspected hang that ends.
  fixed,
};

struct ReportedFinding : Examination {
  FindingStatus status = FindingStatus::fresh;
  std::string note;    ///< How the status came about, if that is not plain.
  std::string folder;  ///< Relative to the report; empty if it has none there.
  std::vector<std::string> duplicates;
  std::vector<std::string> callers;  ///< Of each of its known inputs.
  std::string first_seen;
  uint64_t age_days = 0;
  std::string due;
  bool overdue = false;

  bool is_new() const { return status <= FindingStatus::regressed; }
  bool is_open() const { return status <= FindingStatus::unverified; }
};

struct FindingCounts {
  uint64_t open = 0;   ///< With the new ones.
  uint64_t fresh = 0;  ///< Written "new". With those that regressed.
  uint64_t fixed = 0;
  uint64_t overdue = 0;
  // The open ones by category.
  uint64_t crashes = 0;
  uint64_t hangs = 0;
  uint64_t memory = 0;
  uint64_t logic = 0;
};

struct Goal {
  std::string measure;  ///< "lines" or "branches".
  double wanted_percent = 0;
  Covered reached;  ///< Of nothing if it could not be measured.
  bool met = false;
};

struct SlowInput {
  std::string name;
  uint64_t busy_ns = 0;
};

struct CorpusTiming {
  uint64_t median_busy_ns = 0;
  uint64_t slow_count = 0;  ///< Entries that compute for ten times the median, and end.
  std::vector<SlowInput> slowest;
};

struct ProgressPoint {
  uint64_t seconds = 0;
  uint64_t executions = 0;
  uint64_t edges = 0;
  double executions_per_second = 0;
};

struct EarlierRun {
  RunSummary run;
  FindingCounts counts;
  std::string coverage_kind;
  Covered lines;
  Covered branches;
  Covered blocks;
};

struct Report {
  std::string generated;
  TargetIdentity target;
  RunSummary run;
  Versions versions;
  ReportPolicy policy;
  FindingCounts counts;
  std::vector<ReportedFinding> findings;  ///< The most urgent first.
  CodeCoverage coverage;
  std::vector<Goal> goals;
  std::vector<Property> properties;
  CorpusTiming timing;
  std::vector<ProgressPoint> progress;
  std::vector<EarlierRun> earlier_runs;  ///< Oldest first.
  std::vector<std::string> notes;        ///< What could not be done, and why.
};

/// DIR/run.json: what `fuzz` knows at its start, and a report needs.
struct RunRecord {
  std::string target_argument;  ///< Absolute, if it is a path.
  TargetIdentity target;
  uint64_t number = 1;
  std::string started;
  std::string reprise_version;
  std::string accel;
  std::string snapshot;
  ReportPolicy policy;
  // What the folder held before.
  uint64_t earlier_seconds = 0;
  uint64_t earlier_executions = 0;
  uint64_t earlier_found_entries = 0;
  std::vector<std::string> earlier_findings;
  std::map<std::string, std::vector<std::string>> earlier_callers;  ///< By id.
};

/// regression.json, and the input beside it.
struct KeptFinding : FindingFacts {
  std::string first_seen;
  bool fixed = false;  ///< If it fails again, that is news.
  std::string target;  ///< Its name; empty if an earlier release kept it.
  /// The finding's own comes first. Git may change the `input` file, so these are in the JSON.
  std::vector<KnownInput> inputs;
  std::string doubt;  ///< Why passing these inputs would not show it fixed. Not stored.
};

}  // namespace reprise
