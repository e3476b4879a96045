#pragma once

#include "executor/block_coverage.h"
#include "executor/guest.h"
#include "executor/kernel_view.h"
#include "model/executor.h"
#include "model/target_settings.h"
#include "snapshot/resetter.h"
#include "snapshot/saved_ram.h"

namespace reprise {

/// Runs test cases on this process's KVM. Use it on the thread that made it.
class VmExecutor : public Executor {
 public:
  /// Throws UsageError if the snapshot does not suit this host or this release.
  VmExecutor(const SavedRam& ram, const CpuState& cpu, TargetSettings settings);

  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& options) override;

  /// Runs `testcase`, resets, and lists what then differs from the snapshot.
  std::vector<std::string> check_reset(const Testcase& testcase, Omission omission);

  /// The steps of a run, for the debugger. `begin` abandons a run that is under way.
  void begin(const Testcase& testcase, const RunOptions& options, unsigned extra_watch = 0);
  /// Until the run ends, or stops for the debugger.
  Stop resume();
  static bool is_for_debugger(const Stop& stop);

  BlockCoverage& blocks() { return blocks_; }
  Guest& guest() { return guest_; }
  const KernelView& kernel() const { return kernel_; }

 private:
  Outcome run_one(const Testcase& testcase, const RunOptions& options, Omission omission);
  void take_events();
  void take_moment(const reprise_report& report);

  TargetSettings settings_;
  GuestMemory memory_;
  Guest guest_;
  Resetter resetter_;
  KernelView kernel_;
  BlockCoverage blocks_{guest_, kernel_};
  bool needs_reset_ = false;
  Outcome outcome_;  ///< Of the run under way.
};

}  // namespace reprise
