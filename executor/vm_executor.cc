#include "executor/vm_executor.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "executor/run_memory.h"
#include "executor/verdict.h"
#include "model/tracebacks.h"

namespace reprise {
namespace {

constexpr uint64_t kRunPatienceS = 10;
constexpr auto kLongestBatch = std::chrono::milliseconds(200);
constexpr size_t kMostTracedEvents = 4'000'000;
constexpr size_t kMostMoments = 2000;
constexpr size_t kMomentStackBytes = size_t{8} << 10;

/// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(uint64_t& total_ns) : total_ns_(total_ns) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ns_ += elapsed().count(); }

  std::chrono::nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  uint64_t& total_ns_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

VmExecutor::VmExecutor(GuestMemory memory, const CpuState& cpu, TargetSettings settings)
    : settings_(std::move(settings)),
      memory_(std::move(memory)),
      guest_(memory_, cpu.profile, kRunPatienceS, settings_.timeout_ns),
      resetter_(guest_.vm(), guest_.vcpu(), memory_, cpu),
      kernel_(memory_) {
  if (memory_.read<uint64_t>(REPRISE_IN_CONTROL(version)) != REPRISE_MONITOR_VERSION) {
    throw UsageError("the snapshot was made by a newer Reprise");
  }
}

std::vector<Outcome> VmExecutor::run_some(std::span<const Testcase> testcases,
                                          const RunOptions& options) {
  const Stopwatch batch(costs_.total_ns);
  std::vector<Outcome> outcomes;
  outcomes.reserve(testcases.size());
  while (outcomes.size() < testcases.size()) {
    const std::span rest = testcases.subspan(outcomes.size());
    if (last_run_only_computed_ && options.only_searches()) {
      run_burst(rest, options, outcomes);
    } else {
      outcomes.push_back(run_one(rest.front(), options));
    }
    // After a hang the caller may drop the runs that follow, with the blocks that they retired.
    const Cause cause = outcomes.back().cause;
    if (cause == Cause::busy_budget || cause == Cause::watchdog) break;
    if (batch.elapsed() > kLongestBatch) break;
  }
  costs_.runs += outcomes.size();
  costs_.hot_pages += outcomes.size() * memory_.dirty_pages().size();
  for (const Outcome& outcome : outcomes) {
    costs_.burst_runs += outcome.shortcut == Shortcut::burst;
    costs_.incremental_runs += outcome.shortcut == Shortcut::incremental;
    costs_.virtual_ns += outcome.busy_ns;
  }
  return outcomes;
}

std::vector<std::string> VmExecutor::check_reset(const Testcase& testcase, Omission omission) {
  run_from_root(testcase, {}, omission);
  needs_reset_ = omission != Omission::nothing;
  return resetter_.differences_from_snapshot();
}

void VmExecutor::begin(const Testcase& testcase, const RunOptions& options, unsigned extra_watch) {
  if (std::exchange(prefix_, std::nullopt)) {
    resetter_.drop_increment();
  } else if (needs_reset_) {
    resetter_.reset(CpuChanges::anything);
  }
  needs_reset_ = true;
  outcome_ = {};
  const size_t request_bytes = std::min<size_t>(testcase.input.size(), REPRISE_MAX_INPUT_BYTES);
  inject_input(memory_,
               options.mutate ? ByteView(testcase.input).first(request_bytes) : input_of(testcase));
  inject_plan(memory_, testcase, options, extra_watch);
  guest_.begin();
}

bool VmExecutor::is_for_debugger(const Stop& stop) {
  return stop.is(REPRISE_STOP_MARK) || stop.is(REPRISE_STOP_STEP) ||
         stop.is(REPRISE_STOP_BREAKPOINT);
}

Stop VmExecutor::resume() {
  while (true) {
    const Stop stop = guest_.resume([this] { resetter_.make_room_in_ring(); });
    if (const std::optional<uint32_t> block = blocks_.retire(stop)) {
      outcome_.new_blocks.push_back(*block);
    } else if (stop.is(REPRISE_STOP_LOG_FULL)) {
      take_events();
      guest_.write(REPRISE_IN_SHARED(header.event_count), uint32_t{0});
    } else if (stop.is(REPRISE_STOP_MOMENT)) {
      take_moment(stop.report);
    } else if (!stop.is(REPRISE_STOP_LOCK_WAIT) || !find_lock_cycle(kernel_).empty()) {
      return stop;
    }
  }
}

void VmExecutor::take_events() {
  if (outcome_.events.size() < kMostTracedEvents) append_events(memory_, outcome_.events);
}

void VmExecutor::take_moment(const reprise_report& report) {
  if (outcome_.moments.size() >= kMostMoments) return;
  const auto pending = memory_.read<uint32_t>(REPRISE_IN_SHARED(header.event_count));
  outcome_.moments.push_back(
      {outcome_.events.size() + pending, GuestTask(kernel_, report.task).state(kMomentStackBytes)});
}

ByteView VmExecutor::input_of(const Testcase& testcase) const {
  return ByteView(testcase.input)
      .first(std::min<size_t>(testcase.input.size(), settings_.max_input_bytes));
}

void VmExecutor::run_burst(std::span<const Testcase> testcases, const RunOptions& options,
                           std::vector<Outcome>& outcomes) {
  std::vector<ByteView> inputs;
  inputs.reserve(burst_.length());
  for (const Testcase& testcase : testcases.first(std::min(testcases.size(), burst_.length()))) {
    if (!testcase.is_only_input() || testcase.shared_prefix != 0) break;
    inputs.push_back(input_of(testcase));
  }
  if (inputs.size() < 2) return outcomes.push_back(run_one(testcases.front(), options));

  const size_t first = outcomes.size();
  begin(testcases.front(), options);
  const bool armed = burst_.arm(inputs);
  const Stop stop = run_to_end();
  if (armed && !burst_.harvest(outcomes)) {
    return outcomes.push_back(run_one(testcases.front(), options));
  }
  outcomes.push_back(conclude_run(stop, testcases[outcomes.size() - first], options));
}

Outcome VmExecutor::run_one(const Testcase& testcase, const RunOptions& options) {
  if (testcase.shared_prefix == 0 || testcase.shared_prefix > input_of(testcase).size() ||
      !options.only_searches()) {
    return run_from_root(testcase, options, Omission::nothing);
  }
  Outcome ending = run_ending(testcase, options);
  if (ending.verdict == Verdict::ok) return ending;
  // A finding must not rest on the harness having kept its promise. One that knows it has not ends
  // the run with REPRISE_STOP_RESTART, and comes here too.
  Outcome whole = run_from_root(testcase, options, Omission::nothing);
  whole.new_blocks.insert(whole.new_blocks.end(), ending.new_blocks.begin(),
                          ending.new_blocks.end());
  return whole;
}

Outcome VmExecutor::run_from_root(const Testcase& testcase, const RunOptions& options,
                                  Omission omission) {
  begin(testcase, options);
  return conclude_run(run_to_end(), testcase, options, omission);
}

bool VmExecutor::continues_prefix(const Testcase& testcase, const RunOptions& options) const {
  if (!prefix_ || needs_reset_ || prefix_->busy_limit_ns != options.busy_limit_ns) return false;
  const Testcase& known = prefix_->testcase;
  return std::ranges::equal(known.input, input_of(testcase).first(testcase.shared_prefix)) &&
         known.schedule == testcase.schedule && known.faults == testcase.faults &&
         known.entropy == testcase.entropy;
}

Outcome VmExecutor::run_ending(const Testcase& testcase, const RunOptions& options) {
  if (continues_prefix(testcase, options)) {
    needs_reset_ = true;
    outcome_.shortcut = Shortcut::incremental;
    inject_input(memory_, input_of(testcase));
    guest_.begin();
  } else {
    begin(testcase, options);
    guest_.write(REPRISE_IN_CONTROL(orders.stop_boundary), testcase.shared_prefix);
    const Stop stop = run_to_end();
    if (!stop.is(REPRISE_STOP_BOUNDARY)) return conclude_run(stop, testcase, options);
    resetter_.take_increment();
    prefix_ = {testcase, options.busy_limit_ns};
    prefix_->testcase.input.resize(testcase.shared_prefix);
  }
  return conclude_run(run_to_end(), testcase, options);
}

Stop VmExecutor::run_to_end() {
  const Stopwatch guest(costs_.guest_ns);
  Stop stop = resume();
  while (stop.is(REPRISE_STOP_BREAKPOINT)) stop = resume();  // A `hlt` of the program's own.
  return stop;
}

Outcome VmExecutor::conclude_run(const Stop& stop, const Testcase& testcase,
                                 const RunOptions& options, Omission omission) {
  const reprise_report& report = stop.report;
  take_events();
  Outcome outcome = std::exchange(outcome_, {});
  outcome.virtual_ns = report.now_ns - report.start_ns;
  outcome.busy_ns = outcome.virtual_ns - report.idle_ns;
  outcome.output = guest_.output(report);
  outcome.features = read_features(memory_);
  if (report.boundary_count != 0)
    outcome.boundaries = read_boundaries(memory_, input_of(testcase).size());
  if (options.comparisons) outcome.comparisons = read_comparisons(memory_);
  judge_run(guest_, kernel_, stop, outcome);
  report_traceback(outcome, settings_);
  if (options.mutate && outcome.verdict == Verdict::ok)
    outcome.output = text_of(read_mutants(memory_));
  outcome.digest = digest_of(outcome, report.path_hash);
  if (options.ram_hash) outcome.ram_hash = resetter_.ram_hash();

  last_run_only_computed_ = stop.is(REPRISE_STOP_FINISHED) && report.kernel_work == 0;
  const Stopwatch reset(costs_.reset_ns);
  outcome.dirty_pages = resetter_.reset(
      last_run_only_computed_ ? CpuChanges::registers : CpuChanges::anything, omission);
  needs_reset_ = false;
  return outcome;
}

}  // namespace reprise
