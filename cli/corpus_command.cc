#include <map>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "workspace/inputs.h"

namespace reprise {
namespace {

size_t count_edges(std::span<const Specimen> specimens) {
  std::set<Feature> counters;
  for (const Specimen& specimen : specimens) {
    for (const Feature feature : specimen.features) counters.insert(feature / 8);
  }
  return counters.size();
}

int minimize_corpus(const CorpusRequest& arguments) {
  std::error_code ignored;
  if (fs::is_directory(arguments.output, ignored) && !list_input_files(arguments.output).empty()) {
    throw UsageError(arguments.output +
                     ": is not empty; choose another folder, or use `corpus merge`");
  }
  return merge_corpus(arguments);
}

int show_corpus(const CorpusRequest& arguments) {
  const std::vector<Specimen> specimens = measure_corpus(arguments);
  std::map<Feature, size_t> holders;
  size_t blocks = 0;
  for (const Specimen& specimen : specimens) {
    blocks += specimen.new_blocks;
    for (const Feature feature : specimen.features) ++holders[feature];
  }
  constexpr std::string_view kRow = "{:>8} {:>7} {:>7} {:>9} {:>8} {:>6}  {:<8} {}\n";
  fmt::print(kRow, "bytes", "edges", "unique", "busy_us", "switches", "faults", "verdict", "name");
  for (const Specimen& specimen : specimens) {
    const Testcase& testcase = specimen.file.testcase;
    const auto unique =
        std::ranges::count_if(specimen.features, [&](Feature f) { return holders[f] == 1; });
    fmt::print(kRow, testcase.input.size(), specimen.features.size(), unique,
               specimen.busy_ns / 1000, testcase.schedule.switches.size(), testcase.faults.size(),
               verdict_name(specimen.verdict), printable(specimen.file.name));
  }
  fmt::print("{} distinct inputs reach {} blocks without source and {} edges\n", specimens.size(),
             blocks, count_edges(specimens));
  return corpus_exit_code(specimens);
}

/// `output_help` is empty for a subcommand that writes nothing.
Command corpus_subcommand(std::string name, std::string help, std::string output_help,
                          int (*run)(const CorpusRequest&)) {
  const auto arguments = std::make_shared<CorpusRequest>();
  Command command{.name = std::move(name),
                  .help = std::move(help),
                  .arguments = {{"TARGET", &arguments->target,
                                 "A harness, a manifest, a snapshot or a bundled target", true},
                                {"INPUT", &arguments->inputs,
                                 "Files, folders of them, or output folders of `fuzz`", true},
                                accel_argument(arguments->accel)},
                  .run = [arguments, run] { return run(*arguments); }};
  if (!output_help.empty()) {
    command.arguments.push_back({"-o,--output", &arguments->output, std::move(output_help), true});
  }
  return command;
}

}  // namespace

Command corpus_command() {
  return {.name = "corpus",
          .help = "Minimise, merge or list corpora",
          .subcommands = {
              corpus_subcommand("minimize", "Copy a few small inputs that keep all the coverage",
                                "A new or empty folder", minimize_corpus),
              corpus_subcommand("merge", "Copy the inputs that add coverage to a corpus",
                                "A folder of inputs, or an output folder of `fuzz`", merge_corpus),
              corpus_subcommand("show", "List what each input reaches", "", show_corpus)}};
}

}  // namespace reprise
