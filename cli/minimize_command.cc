#include <chrono>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "triage/finding_runner.h"
#include "workspace/session.h"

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

  const FindingRunner runner(stored.recorded(), {executor, symbolizer, session.settings()});
  if (!runner.reproduces(stored.testcase())) {
    throw HostError(fmt::format("{0}: does not reproduce; `reprise replay {0}` shows what differs",
                                arguments.finding));
  }

  const FindingRunner::Shrunk shrunk = runner.shrink(stored.testcase(), limit);
  Finding smaller = stored.recorded();
  smaller.testcase = shrunk.testcase;
  smaller.run = executor.run(smaller.testcase, kRecordingOptions);
  if (!smaller.run.is_finding()) {
    throw HostError(arguments.finding + ": does not repeat reliably, so it is left as it was");
  }
  smaller.snapshot_id = session.snapshot_id();
  stored.replace(smaller, session.settings(), symbolizer);
  log_info("before: {}", describe_testcase_size(stored.testcase()));
  log_info("after:  {} ({} runs)", describe_testcase_size(smaller.testcase), shrunk.runs);
  if (!shrunk.is_finished)
    log_info("time ran out; run it again to go on, or give it more with --time");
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
