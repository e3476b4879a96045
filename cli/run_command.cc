#include <memory>

#include "base/error.h"
#include "base/log.h"
#include "base/user_file.h"
#include "cli/commands.h"
#include "cli/run_output.h"
#include "cli/session.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

struct RunArguments {
  std::string target;
  std::vector<std::string> inputs;
  uint64_t repeat = 1;
  std::optional<uint64_t> entropy;
  bool json = false;
  bool ram_hash = false;
  std::string accel;
};

std::vector<Testcase> testcases_to_run(const RunArguments& arguments) {
  std::vector<Testcase> testcases;
  for (const std::string& path : arguments.inputs) {
    Testcase testcase = is_stored_finding(path)
                            ? StoredFinding(path).testcase()
                            : Testcase{.input = read_start_of(path, REPRISE_MAX_INPUT_BYTES + 1)};
    testcase.entropy = arguments.entropy.value_or(testcase.entropy);
    testcases.push_back(std::move(testcase));
  }
  return testcases;
}

int run_inputs(const RunArguments& arguments) {
  constexpr uint64_t kRunsPerBatch = 32;
  if (arguments.repeat == 0) throw UsageError("--repeat must be at least 1");
  const std::vector<Testcase> testcases = testcases_to_run(arguments);
  Session session(arguments.target, arguments.accel);
  Symbolizer symbolizer(session.sysroot());
  const RunOptions options{.ram_hash = arguments.ram_hash};
  bool found = false;
  bool stuck = false;
  for (size_t i = 0; i < testcases.size(); ++i) {
    if (testcases[i].input.size() > session.settings().max_input_bytes) {
      log_warning("{}: only the first {} bytes are used", arguments.inputs[i],
                  session.settings().max_input_bytes);
    }
    for (uint64_t left = arguments.repeat; left > 0;) {
      const std::vector<Testcase> batch(std::min(left, kRunsPerBatch), testcases[i]);
      for (const Outcome& outcome : session.executor().run_some(batch, options)) {
        print_output(arguments.json ? run_json(outcome, symbolizer)
                                    : describe_run(outcome, symbolizer));
        found |= outcome.is_finding();
        if (outcome.cause == Cause::watchdog) {
          stuck = true;
          log_warning(
              "{}: the watchdog stopped this run, which is the engine's limit and no "
              "finding: {}",
              arguments.inputs[i], outcome.message);
        }
        --left;
      }
    }
  }
  return found ? kExitFinding : stuck ? kExitFailure : kExitOk;
}

}  // namespace

Command run_inputs_command() {
  const auto arguments = std::make_shared<RunArguments>();
  return {
      .name = "run",
      .help = "Run inputs from a target's snapshot",
      .arguments =
          {{"TARGET", &arguments->target, "A harness, manifest, snapshot or bundled name", true},
           {"INPUT", &arguments->inputs, "Input files, or findings' folders", true},
           {"--repeat", &arguments->repeat, "Run each input this many times"},
           {"--entropy", &arguments->entropy, "Seed of the randomness that the guest sees"},
           {"--json", &arguments->json, "Print one JSON object per execution"},
           {"--ram-hash", &arguments->ram_hash, "Also print a hash of all RAM after each run"},
           accel_argument(arguments->accel)},
      .run = [arguments] { return run_inputs(*arguments); }};
}

}  // namespace reprise
