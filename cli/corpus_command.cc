#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "fuzzer/corpus/distill.h"
#include "fuzzer/corpus/seeds.h"
#include "fuzzer/mutators/conversation_model.h"
#include "workspace/session.h"

namespace reprise {
namespace {

struct CorpusArguments {
  std::string target;
  std::vector<std::string> inputs;
  std::string output;
  std::string accel;
};

/// Runs input files on the target.
class CorpusReader {
 public:
  explicit CorpusReader(const CorpusArguments& arguments)
      : session_(arguments.target, arguments.accel), model_(make_input_model(session_.settings())) {
    session_.watch_blocks();
  }

  /// Without `with_plans`, each input runs with no schedule, faults or entropy.
  std::vector<Specimen> measure(const std::vector<fs::path>& paths, bool with_plans) {
    std::vector<NamedTestcase> files =
        load_seeds(paths, session_.settings().max_input_bytes, model_.get());
    for (NamedTestcase& file : files) {
      if (!with_plans) file.testcase = {.input = std::move(file.testcase.input)};
    }
    return measure_specimens(std::move(files), session_.executor());
  }

 private:
  Session session_;
  std::unique_ptr<InputModel> model_;
};

/// Finds mistakes before the guest is booted.
std::vector<fs::path> checked_corpus_inputs(const CorpusArguments& arguments) {
  for (const std::string& path : arguments.inputs) list_input_files(path);
  return {arguments.inputs.begin(), arguments.inputs.end()};
}

size_t count_edges(std::span<const Specimen> specimens) {
  std::set<Feature> counters;
  for (const Specimen& specimen : specimens) {
    for (const Feature feature : specimen.features) counters.insert(feature / 8);
  }
  return counters.size();
}

int corpus_exit_code(std::span<const Specimen> specimens) {
  return std::ranges::any_of(specimens, &Specimen::is_finding) ? kExitFinding : kExitOk;
}

/// Keeps its name unless a file in `folder` has it.
std::string free_name(const NamedTestcase& file, const fs::path& folder) {
  if (!fs::exists(folder / file.name)) return file.name;
  return file.name.substr(0, 200) + "-" + hex64(hash_testcase(file.testcase));
}

int merge_corpus(const CorpusArguments& arguments) {
  const std::vector<fs::path> inputs = checked_corpus_inputs(arguments);
  const fs::path output = arguments.output;
  std::optional<OutputFolder> campaign;
  if (is_output_folder(output)) campaign.emplace(output);
  std::error_code error;
  fs::create_directories(output, error);
  if (error)
    throw UsageError(output.string() + ": cannot be the output folder: " + error.message());

  // A plain folder cannot hold plans, so what only a plan reaches must not count there.
  CorpusReader reader(arguments);
  const std::vector<Specimen> kept = reader.measure({output}, campaign.has_value());
  const std::vector<Specimen> candidates = reader.measure(inputs, campaign.has_value());
  for (const Specimen& specimen : candidates) {
    if (specimen.verdict == Verdict::ok) continue;
    log_warning("{}: {}; left out", printable(specimen.file.name), verdict_name(specimen.verdict));
  }
  const std::vector<size_t> chosen = distill(candidates, kept);
  for (const size_t i : chosen) {
    const NamedTestcase& file = candidates[i].file;
    if (campaign) {
      campaign->save(free_name(file, output / "queue"), file.testcase);
      campaign->flush();  // The next name must be free of this one.
    } else {
      write_file(output / free_name(file, output), file.testcase.input);
    }
  }
  log_info("added {} of {} inputs to the {} in {}", chosen.size(), candidates.size(), kept.size(),
           output.string());
  return corpus_exit_code(candidates);
}

int minimize_corpus(const CorpusArguments& arguments) {
  std::error_code ignored;
  if (fs::is_directory(arguments.output, ignored) && !list_input_files(arguments.output).empty()) {
    throw UsageError(arguments.output +
                     ": is not empty; choose another folder, or use `corpus merge`");
  }
  return merge_corpus(arguments);
}

int show_corpus(const CorpusArguments& arguments) {
  const std::vector<fs::path> inputs = checked_corpus_inputs(arguments);
  const std::vector<Specimen> specimens = CorpusReader(arguments).measure(inputs, true);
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
                          int (*run)(const CorpusArguments&)) {
  const auto arguments = std::make_shared<CorpusArguments>();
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
