#pragma once

#include "triage/explanation.h"
#include "workspace/analysis/regressions.h"

namespace reprise {

// What `replay`, `minimize`, `explain` and `regress` do with a stored finding. Each returns the
// exit code.

struct ReplayRequest {
  std::string finding;
  std::string accel;
  uint64_t repeat = 1;
  bool json = false;
  std::string trace;
  std::optional<uint64_t> instructions;
  std::string gdb;
  std::string exec;
  std::string at;
};

using ShowReplay = std::function<void(const Testcase&, const Outcome&, Symbolizer&)>;

/// `show` gets each run. Only the first has its moments.
int replay_finding(const ReplayRequest& request, const ShowReplay& show);

/// For a request with `exec` or `at`. `show` gets the command's output, and its exit code is the
/// result.
int run_in_guest(const ReplayRequest& request, const std::function<void(std::string_view)>& show);

struct MinimizeRequest {
  std::string finding;
  std::string accel;
  std::optional<double> seconds;
};

int minimize_finding(const MinimizeRequest& request);

/// `show` also gets the finding's own test case.
int explain_finding(const MinimizeRequest& request,
                    const std::function<void(const Explanation&, const Testcase&)>& show);

struct RegressRequest {
  std::string finding;
  std::string target;
  std::string folder;
  uint64_t runs = kDefaultRecheckRuns;
  bool mark_fixed = false;
  bool json = false;
  std::string accel;
};

int keep_finding(const RegressRequest& request);
int run_kept_findings(const RegressRequest& request,
                      const std::function<void(const KeptFinding&, const Recheck&)>& show);

}  // namespace reprise
