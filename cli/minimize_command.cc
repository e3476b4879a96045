#include <chrono>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "fuzzer/protocols/conversation_model.h"
#include "triage/fault_identity.h"
#include "triage/minimizer.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

constexpr double kDefaultMinimizeSeconds = 120;

struct MinimizeArguments {
  std::string finding;
  std::string accel;
  std::optional<double> seconds;
};

std::string describe_testcase_size(const Testcase& testcase) {
  return fmt::format("input bytes {}, switches {}, priorities {}, faults {}", testcase.input.size(),
                     testcase.schedule.switches.size(), testcase.schedule.priorities.size(),
                     testcase.faults.size());
}

int minimize_finding(const MinimizeArguments& arguments) {
  const std::chrono::duration<double> limit(arguments.seconds.value_or(kDefaultMinimizeSeconds));
  if (!(limit.count() > 0)) throw UsageError("--time must be more than 0");
  const StoredFinding stored(arguments.finding);
  Session session(stored.snapshot_file(), arguments.accel);
  Executor& executor = session.executor();
  Symbolizer symbolizer(session.sysroot());

  FaultIdentity fault = stored.recorded().identity;
  fault.signature = diagnose(stored.recorded().run, symbolizer).signature;
  uint64_t runs = 0;
  bool out_of_time = false;
  const auto start = std::chrono::steady_clock::now();
  MinimizerHooks hooks;
  hooks.run = [&](const Testcase& candidate) {
    ++runs;
    Outcome run = executor.run(candidate, {.events = EventDetail::record});
    const bool same =
        run.is_finding() && FailingRun(candidate, run, executor, symbolizer).shows(fault);
    return Attempt{same, std::move(run.events)};
  };
  hooks.may_continue = [&] {
    out_of_time = std::chrono::steady_clock::now() - start >= limit;
    return !out_of_time;
  };
  const std::unique_ptr<InputModel> model = make_input_model(session.settings());
  if (model) hooks.reductions = [&](ByteView input) { return model->reductions(input); };
  if (!hooks.run(stored.testcase()).same_fault) {
    throw HostError(fmt::format("{0}: does not reproduce; `reprise replay {0}` shows what differs",
                                arguments.finding));
  }

  Finding smaller = stored.recorded();
  smaller.testcase = minimize(stored.testcase(), hooks);
  smaller.run = executor.run(smaller.testcase, kRecordingOptions);
  if (!smaller.run.is_finding()) {
    throw HostError(arguments.finding + ": does not repeat reliably, so it is left as it was");
  }
  smaller.snapshot_id = session.snapshot_id();
  stored.replace(smaller, session.settings(), symbolizer);
  log_info("before: {}", describe_testcase_size(stored.testcase()));
  log_info("after:  {} ({} runs)", describe_testcase_size(smaller.testcase), runs);
  if (out_of_time) log_info("time ran out; run it again to go on, or give it more with --time");
  return kExitOk;
}

}  // namespace

Command minimize_command() {
  const auto arguments = std::make_shared<MinimizeArguments>();
  return {"minimize",
          "Shrink a finding's input, schedule and faults, in place, keeping the same bug",
          {{"FINDING", &arguments->finding, "A finding's folder, or an exported finding", true},
           {"--time", &arguments->seconds, "Stop after this many seconds (default 120)"},
           accel_argument(arguments->accel)},
          [arguments] { return minimize_finding(*arguments); }};
}

}  // namespace reprise
