#pragma once

#include "executor/block_coverage.h"
#include "executor/burst.h"
#include "executor/guest.h"
#include "executor/kernel_view.h"
#include "model/executor.h"
#include "model/run_costs.h"
#include "model/target_settings.h"
#include "snapshot/resetter.h"

namespace reprise {

/// Runs test cases on this process's KVM. Use it on the thread that made it.
class VmExecutor : public Executor {
 public:
  /// Throws UsageError if the snapshot does not suit this host or this release.
  VmExecutor(GuestMemory memory, const CpuState& cpu, TargetSettings settings);

  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& options) override;

  /// Runs `testcase`, resets, and lists what then differs from the snapshot.
  std::vector<std::string> check_reset(const Testcase& testcase, Omission omission);

  /// The steps of a run, for the debugger. `begin` abandons a run that is under way.
  void begin(const Testcase& testcase, const RunOptions& options, unsigned extra_watch = 0);
  /// Until the run ends, or stops for the debugger.
  Stop resume();
  static bool is_for_debugger(const Stop& stop);

  const RunCosts& costs() const { return costs_; }
  BlockCoverage& blocks() { return blocks_; }
  Guest& guest() { return guest_; }
  const KernelView& kernel() const { return kernel_; }

 private:
  /// What the incremental snapshot has run: a test case cut at its boundary.
  struct Prefix {
    Testcase testcase;
    uint64_t busy_limit_ns = 0;
  };

  ByteView input_of(const Testcase& testcase) const;
  /// Appends the outcomes of one or more of the first test cases.
  void run_burst(std::span<const Testcase> testcases, const RunOptions& options,
                 std::vector<Outcome>& outcomes);
  Outcome run_one(const Testcase& testcase, const RunOptions& options);
  Outcome run_from_root(const Testcase& testcase, const RunOptions& options, Omission omission);
  /// From the incremental snapshot, which it takes first if need be.
  Outcome run_ending(const Testcase& testcase, const RunOptions& options);
  bool continues_prefix(const Testcase& testcase, const RunOptions& options) const;
  Stop run_to_end();
  /// Reads the outcome, and resets.
  Outcome conclude_run(const Stop& stop, const Testcase& testcase, const RunOptions& options,
                       Omission omission = Omission::nothing);
  void take_events();
  void take_moment(const reprise_report& report);

  TargetSettings settings_;
  GuestMemory memory_;
  Guest guest_;
  Resetter resetter_;
  KernelView kernel_;
  BlockCoverage blocks_{guest_, kernel_};
  Burst burst_{guest_, kernel_, resetter_};
  bool last_run_only_computed_ = false;
  std::optional<Prefix> prefix_;
  RunCosts costs_;
  bool needs_reset_ = false;
  Outcome outcome_;  ///< Of the run under way.
};

}  // namespace reprise
