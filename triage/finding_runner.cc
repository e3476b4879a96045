#include "triage/finding_runner.h"

#include "fuzzer/mutators/conversation_model.h"
#include "fuzzer/mutators/script_model.h"
#include "triage/fault_identity.h"

namespace reprise {

std::unique_ptr<InputModel> input_model_of(const RunnableBuild& build) {
  if (build.settings.workload.kind != Workload::operations) return make_input_model(build.settings);
  return make_script_model(ask_for_grammar(build.executor));
}

FindingRunner::FindingRunner(const Finding& recorded, const RunnableBuild& build)
    : build_(build), fault_(recorded.identity) {
  if (fault_.loop.empty()) fault_.signature = diagnose(recorded.run, build.symbolizer).signature;
}

bool FindingRunner::shows_fault(const Testcase& testcase, const Outcome& outcome) const {
  return outcome.is_finding() &&
         FailingRun(testcase, outcome, build_.executor, build_.symbolizer).shows(fault_);
}

FindingRunner::Shrunk FindingRunner::shrink(const Testcase& testcase,
                                            std::chrono::duration<double> time,
                                            uint64_t busy_limit_ns) const {
  Shrunk shrunk;
  const auto start = std::chrono::steady_clock::now();
  MinimizerHooks hooks;
  hooks.run = [&](const Testcase& candidate) {
    ++shrunk.runs;
    Outcome run = build_.executor.run(
        candidate, {.events = EventDetail::record, .busy_limit_ns = busy_limit_ns});
    const bool same = shows_fault(candidate, run);
    return Attempt{same, std::move(run.events)};
  };
  hooks.may_continue = [&] {
    shrunk.is_finished = std::chrono::steady_clock::now() - start < time;
    return shrunk.is_finished;
  };
  const std::unique_ptr<InputModel> model = input_model_of(build_);
  if (model) hooks.reductions = [&](ByteView input) { return model->reductions(input); };
  shrunk.testcase = minimize(testcase, hooks);
  return shrunk;
}

}  // namespace reprise
