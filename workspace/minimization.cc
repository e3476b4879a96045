#include <chrono>

#include "base/error.h"
#include "base/exit_codes.h"
#include "base/log.h"
#include "triage/finding_runner.h"
#include "workspace/findings.h"
#include "workspace/session.h"

namespace reprise {
namespace {

constexpr double kDefaultMinimizeSeconds = 120;

std::string describe_testcase_size(const Testcase& testcase) {
  return fmt::format("input bytes {}, switches {}, priorities {}, faults {}", testcase.input.size(),
                     testcase.schedule.switches.size(), testcase.schedule.priorities.size(),
                     testcase.faults.size());
}

}  // namespace

int minimize_finding(const MinimizeRequest& request) {
  const std::chrono::duration<double> limit(request.seconds.value_or(kDefaultMinimizeSeconds));
  if (!(limit.count() > 0)) throw UsageError("--time must be more than 0");
  const StoredFinding stored(request.finding);
  Session session(stored.snapshot_file(), request.accel);
  Executor& executor = session.executor();
  Symbolizer symbolizer(session.sysroot());

  const FindingRunner runner(stored.recorded(), {executor, symbolizer, session.settings()});
  if (!runner.reproduces(stored.testcase())) {
    throw HostError(fmt::format("{0}: does not reproduce; `reprise replay {0}` shows what differs",
                                request.finding));
  }

  const FindingRunner::Shrunk shrunk = runner.shrink(stored.testcase(), limit);
  Finding smaller = stored.recorded();
  smaller.testcase = shrunk.testcase;
  smaller.run = executor.run(smaller.testcase, kRecordingOptions);
  if (!smaller.run.is_finding()) {
    throw HostError(request.finding + ": does not repeat reliably, so it is left as it was");
  }
  smaller.snapshot_id = session.snapshot_id();
  stored.replace(smaller, session.settings(), symbolizer);
  log_info("before: {}", describe_testcase_size(stored.testcase()));
  log_info("after:  {} ({} runs)", describe_testcase_size(smaller.testcase), shrunk.runs);
  if (!shrunk.is_finished)
    log_info("time ran out; run it again to go on, or give it more with --time");
  return kExitOk;
}

}  // namespace reprise
