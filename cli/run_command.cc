#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/shared_arguments.h"
#include "workspace/inputs.h"

namespace reprise {

Command run_inputs_command() {
  const auto arguments = std::make_shared<RunRequest>();
  return {
      .name = "run",
      .help = "Run inputs from a target's snapshot",
      .arguments =
          {{"TARGET", &arguments->target, "A harness, manifest, snapshot or bundled name", true},
           {"INPUT", &arguments->inputs, "Input files, folders of them, or findings' folders",
            true},
           {"--repeat", &arguments->repeat, "Run each input this many times"},
           {"--entropy", &arguments->entropy, "Seed of the randomness that the guest sees"},
           {"--json", &arguments->json, "Print one JSON object per execution"},
           {"--ram-hash", &arguments->ram_hash, "Also print a hash of all RAM after each run"},
           accel_argument(arguments->accel)},
      .run = [arguments] {
        return run_inputs(*arguments, [&](const Outcome& run, Symbolizer& symbolizer) {
          print_output(arguments->json ? run_json(run, symbolizer) : describe_run(run, symbolizer));
        });
      }};
}

}  // namespace reprise
