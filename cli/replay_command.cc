#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/shared_arguments.h"
#include "triage/timeline.h"
#include "workspace/findings.h"

namespace reprise {
namespace {

int run_replay(const ReplayRequest& arguments) {
  if (!arguments.exec.empty() || !arguments.at.empty())
    return run_in_guest(arguments, print_output);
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
       {"--exec", &arguments->exec, "Run this shell command in the guest, and exit with its code"},
       {"--at", &arguments->at, "The virtual time for --exec: 1.5ms, 2s, or end (the default)"},
       accel_argument(arguments->accel)},
      [arguments] { return run_replay(*arguments); }};
}

}  // namespace reprise
