#include <cmath>
#include <future>
#include <random>

#include "base/debug_log.h"
#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/foreign_arguments.h"
#include "cli/fuzz_supervisor.h"
#include "cli/shared_arguments.h"
#include "executor/engine.h"
#include "fuzzer/mutators/dictionary.h"
#include "report/json_files.h"
#include "snapshot/snapshot_file.h"
#include "triage/damaged_findings.h"
#include "triage/finding_runner.h"
#include "workspace/analysis/analysis.h"
#include "workspace/analysis/fuzzed_target.h"
#include "workspace/analysis/repeat_check.h"
#include "workspace/analysis/run_start.h"
#include "workspace/program_strings.h"
#include "workspace/run_costs_text.h"
#include "workspace/session.h"
#include "workspace/watched_blocks.h"

namespace reprise {
namespace {

constexpr uint64_t kMaxFuzzWorkers = 1024;
constexpr uint64_t kCiSeed = 1;
constexpr double kCiSeconds = 120;

struct FuzzArguments {
  std::string target;
  std::string target_flags;
  std::string output;
  std::vector<std::string> seeds;
  std::vector<std::string> dictionaries;
  uint64_t workers = 1;
  FuzzLimits limits;
  std::optional<uint64_t> random_seed;
  bool no_feedback = false;
  bool no_incremental = false;
  bool value_profile = false;
  bool ci = false;
  ReportArguments report;
  std::string accel;
};

/// Finds mistakes before the guest is booted.
void check_fuzz_arguments(const FuzzArguments& arguments) {
  if (arguments.output.empty()) throw UsageError("-o needs the name of a folder");
  if (arguments.workers < 1 || arguments.workers > kMaxFuzzWorkers) {
    throw UsageError(fmt::format("-j must be from 1 to {}", kMaxFuzzWorkers));
  }
  const double seconds = arguments.limits.seconds.value_or(0);
  if (std::isnan(seconds) || seconds < 0) throw UsageError("--time must be 0 or more seconds");
  for (const std::string& path : arguments.seeds) list_input_files(path);
  if (!arguments.ci && arguments.report != ReportArguments()) {
    throw UsageError("only `fuzz --ci` and `analyze` write reports and take options for them");
  }
  arguments.report.check();
}

void add_dictionary(const std::string& argument, std::vector<Bytes>& tokens) {
  std::ranges::move(load_dictionary(argument), std::back_inserter(tokens));
}

CustomMutator find_custom_mutator(Executor& executor) {
  const CustomMutator custom = CustomMutator::of(executor);
  if (custom.mutates) {
    log_info("the harness's custom mutator{} will make every mutant",
             custom.crosses_over ? " and crossover" : "");
  } else if (custom.crosses_over) {
    log_info("the harness's custom crossover joins the mutators");
  }
  return custom;
}

std::string own_command_line() {
  std::string words(text_of(read_file("/proc/self/cmdline")));
  std::ranges::replace(words, '\0', ' ');
  return words.substr(0, words.find_last_not_of(' ') + 1);
}

/// The session's own executor works on this thread, and each further worker on a new one.
void run_fuzz_workers(Fuzzer& fuzzer, Session& session, SearchAudit& audit, uint64_t count) {
  const auto work_on = [&](Executor& executor) {
    AuditedExecutor audited(executor, audit);
    fuzzer.work(audited);
  };
  const auto guarded = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception&) {
      fuzzer.stop();
      // A service manager signals QEMU too, and a worker may notice that first.
      if (!stop_signal_came()) throw;
    }
  };
  std::vector<std::future<void>> others;
  guarded([&] {
    while (others.size() + 1 < count) {
      others.push_back(std::async(std::launch::async,
                                  [&] { guarded([&] { work_on(*session.new_worker()); }); }));
    }
    Engine& engine = session.engine();
    const auto start = std::chrono::steady_clock::now();
    work_on(engine);
    if (!is_debug_log_on()) return;
    const std::chrono::nanoseconds wall = std::chrono::steady_clock::now() - start;
    log_debug("{}{}", kRunCostsLead, describe_run_costs(engine.costs(), wall.count()));
  });
  for (std::future<void>& other : others) other.get();
}

/// Returns the exit code, and leaves in `analysis` what need not be found out again.
int search_target(const FuzzArguments& arguments, const OutputFolder& folder,
                  AnalysisOptions& analysis) {
  SearchOptions options{.feedback = !arguments.no_feedback,
                        .value_profile = arguments.value_profile,
                        .incremental = !arguments.no_incremental};
  for (const std::string& file : arguments.dictionaries) add_dictionary(file, options.dictionary);
  StatisticsFiles files(folder.path());
  const uint64_t seed = arguments.random_seed ? *arguments.random_seed : std::random_device()();
  std::optional<StartUpSupervisor> start_up(
      std::in_place, folder.path(), files,
      CampaignDescription{arguments.target, own_command_line(), 0, seed}, arguments.ci);

  analysis.accel = resolved_accel(arguments.accel);
  OpenBuild build(arguments.target, analysis.accel);
  Session& session = build.session;
  FindingStore findings(folder.path(), build.finding_source());
  recover_findings(folder.path(), findings, session.executor());
  const bool is_new_build =
      record_run_start(folder.path(), arguments.target, build, analysis.accel, files.start_time());
  if (arguments.ci) {
    analysis.rechecked =
        run_regressions(arguments.target, build, analysis.accel, arguments.report, findings);
  }

  const TargetSettings& target = session.settings();
  const std::unique_ptr<InputModel> model = input_model_of(build.runnable());
  if (target.workload.kind == Workload::bytes)
    options.custom_mutator = find_custom_mutator(session.executor());
  options.words_of_block = block_word_reader(session.watch_blocks(), session.sysroot(),
                                             /*with_numbers=*/model == nullptr);
  options.watches_programs =
      std::ranges::any_of(session.watch_blocks(), &CodeBlocks::runs_by_itself);
  options.target = target;
  options.model = model.get();
  for (const fs::path& file : session.dictionaries()) add_dictionary(file, options.dictionary);
  options.program_strings = strings_of_programs(session.sysroot(), session.engine().loaded_code());
  std::vector<fs::path> seed_paths = session.seeds();
  seed_paths.insert(seed_paths.end(), arguments.seeds.begin(), arguments.seeds.end());
  size_t unusable_seeds = 0;
  options.seeds = load_seeds(seed_paths, target.max_input_bytes, options.model, &unusable_seeds);
  SearchAudit audit(target);
  audit.require(options.seeds, unusable_seeds, folder.path(), is_new_build);
  // A resumed campaign would otherwise begin by repeating the earlier one's choices.
  options.random_seed = hash_pair(seed, files.earlier_runs());
  log_info("fuzzing {} with {} seeds, {} dictionary tokens, {} of its own strings and --seed {}",
           target.name, options.seeds.size(), options.dictionary.size(),
           options.program_strings.size(), seed);

  FuzzLimits limits = arguments.limits;
  // In CI, a finding that is already known must not end the search.
  const bool until_new_finding = arguments.ci && std::exchange(limits.until_finding, false);
  FuzzSupervisor* announcer = nullptr;
  Fuzzer fuzzer(std::move(options), limits, folder,
                [&](const Testcase& testcase, const Outcome& outcome, Executor& executor) {
                  const FindingStore::Entry entry = findings.add(testcase, outcome, executor);
                  audit.note_stored_failure(testcase);
                  if (entry.is_new) {
                    announcer->announce_finding(
                        fmt::format("finding {}: {}", entry.folder.string(), entry.summary));
                    if (until_new_finding) fuzzer.stop();
                  }
                  return FindingNews{entry.is_new, entry.blamed_line};
                });
  if (const uint64_t entries = fuzzer.statistics().entries; entries > 0) {
    log_info("resuming with {} entries and {} findings", entries, findings.size());
  }
  start_up.reset();
  FuzzSupervisor supervisor(fuzzer, folder, audit, findings.size(), files,
                            {target.name, own_command_line(), target.timeout_ns, seed},
                            arguments.ci);
  announcer = &supervisor;
  run_fuzz_workers(fuzzer, session, audit, arguments.workers);
  const int exit_code = supervisor.finish();
  const Statistics statistics = fuzzer.statistics();
  check_that_runs_repeat(folder.path(), build, statistics.variable_reruns != 0,
                         statistics.runs != 0 && !stop_signal_came());
  return exit_code;
}

int run_fuzz(FuzzArguments arguments) {
  if (!arguments.target_flags.empty() && looks_like_snapshot(arguments.target)) {
    throw UsageError(arguments.target_flags.substr(1) + " cannot change a snapshot");
  }
  arguments.target += arguments.target_flags;
  check_fuzz_arguments(arguments);
  if (arguments.ci) {
    arguments.random_seed = arguments.random_seed.value_or(kCiSeed);
    if (!arguments.limits.seconds && !arguments.limits.runs) arguments.limits.seconds = kCiSeconds;
  }
  const OutputFolder folder(arguments.output);
  set_aside_damaged_records(folder.path());
  refuse_other_target(folder.path(), arguments.target);
  AnalysisOptions analysis{folder.path(), arguments.target, {}, arguments.report};
  const int exit_code = search_target(arguments, folder, analysis);
  if (!arguments.ci || stop_signal_came()) return exit_code;
  const Report report = analyze_folder(analysis);
  return exit_code_for(report, report.counts.fresh);
}

}  // namespace

Command fuzz_command() {
  const auto arguments = std::make_shared<FuzzArguments>();
  FuzzLimits& limits = arguments->limits;
  Command command{
      .name = "fuzz",
      .help = "Search a target's inputs, schedules and faults for failures",
      .arguments = {{"TARGET", &arguments->target,
                     "A harness, a manifest, a snapshot or a bundled target", true},
                    {"CORPUS", &arguments->seeds, "Seeds, as with -i"},
                    {"-o,--output", &arguments->output,
                     "The folder for the corpus and findings; resumed if in use before", true},
                    {"-i,--input", &arguments->seeds, "A seed file, or a folder of them"},
                    {"-x,--dictionary", &arguments->dictionaries,
                     "A dictionary in AFL's syntax: FILE or FILE@LEVEL"},
                    {"-j,--jobs", &arguments->workers, "How many VMs to run at once (default 1)"},
                    {"--time", &limits.seconds, "Stop this many seconds after the first run"},
                    {"--runs", &limits.runs, "Stop after this many runs"},
                    {"--seed", &arguments->random_seed,
                     "Seed the search, to repeat it (default: random)"},
                    {"--until-finding", &limits.until_finding, "Stop at the first run that fails"},
                    {"--no-feedback", &arguments->no_feedback,
                     "Count coverage but do not steer by it: a baseline"},
                    {"--value-profile", &arguments->value_profile,
                     "Also keep inputs that come nearer to passing a comparison; runs are slower"},
                    {"--no-incremental", &arguments->no_incremental,
                     "Make the same runs, but each from the root snapshot: a baseline"},
                    {"--ci", &arguments->ci,
                     "Kept findings first, fixed seed, 120 s, reports; 77 only if one is new"},
                    accel_argument(arguments->accel)},
      .run = [arguments] { return run_fuzz(*arguments); }};
  command.translate = [arguments](const Words& words) {
    return translate_fuzz_arguments(words, arguments->target_flags);
  };
  add_report_arguments(command, arguments->report);
  return command;
}

}  // namespace reprise
