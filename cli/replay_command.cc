#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/shared_arguments.h"
#include "triage/timeline.h"
#include "workspace/findings.h"

namespace reprise {
namespace {

int run_replay(const ReplayRequest& arguments) {
  bool is_first = true;
  return replay_finding(arguments,
                        [&](const Testcase& testcase, const Outcome& run, Symbolizer& symbolizer) {
                          if (arguments.json) return print_output(run_json(run, symbolizer));
                          if (!std::exchange(is_first, false)) return;
                          const Timeline timeline = build_timeline(testcase, run, symbolizer);
                          print_output("Timeline:\n" + format_stints(abridged_stints(timeline)) +
                                       "\n" + describe_run(run, symbolizer));
                        });
}

}  // namespace

Command replay_command() {
  const auto arguments = std::make_shared<ReplayRequest>();
  return {
      "replay",
      "Run a finding again, check it against its recording and show its timeline",
      {{"FINDING", &arguments->finding, "A finding's folder, or an exported finding", true},
       {"--repeat", &arguments->repeat, "Run it this many times"},
       {"--json", &arguments->json, "Print one JSON object per run, and nothing else"},
       {"--trace", &arguments->trace, "Write a listing of the blocks that ran to this file"},
       {"--instructions", &arguments->instructions,
        "Have --trace list instructions, at most this many"},
       {"--gdb", &arguments->gdb, "Wait for gdb on HOST:PORT, or on loopback with :PORT or PORT"},
       accel_argument(arguments->accel)},
      [arguments] { return run_replay(*arguments); }};
}

}  // namespace reprise
