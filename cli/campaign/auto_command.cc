#include <fmt/core.h>

#include "base/log.h"
#include "campaign/file_lock.h"
#include "cli/campaign/commands.h"
#include "cli/campaign/foreground.h"

namespace reprise::campaign {
namespace {

constexpr double kAutoSeconds = 300;
constexpr uint32_t kAutoMinimizeSeconds = 30;
constexpr uint32_t kAutoPruneAbove = 5000;

struct AutoArguments {
  std::string source;
  std::string output;
  std::optional<double> seconds;
  std::string revision;
  bool trust = false;
  std::string image;
  std::string container_engine;
  uint64_t build_seconds = 0;
  uint64_t build_memory_mib = 0;
  uint64_t max_harnesses = 0;
  std::vector<std::string> functions;
  std::string sanitizers;
  std::string model_url;
  std::string model;
  std::string model_key_variable;
  HostArguments host;
};

Subject subject_of(const AutoArguments& arguments) {
  if (has_credentials(arguments.source) || has_credentials(arguments.model_url)) {
    throw UsageError(
        "a URL must not hold a password or token, because it is stored; use a git credential "
        "helper, an ssh key or --model-key-env");
  }
  const std::string url = located_repository(arguments.source, fs::current_path());
  std::error_code unreadable;
  if (arguments.source.empty() || (url.starts_with('/') && !fs::exists(url, unreadable)))
    throw UsageError(arguments.source + ": no such folder; SOURCE is a folder or a git URL");
  if (printable(url) != url) throw UsageError(printable(url) + ": the path must be text in UTF-8");
  Subject subject;
  subject.mutable_repository()->set_url(url);
  subject.mutable_repository()->set_revision(arguments.revision);
  proto::SourceOptions& options = *subject.mutable_options();
  const auto bounded = [](uint64_t value) { return std::min<uint64_t>(value, INT32_MAX); };
  options.set_trusted(arguments.trust);
  options.set_image(arguments.image);
  options.set_container_engine(arguments.container_engine);
  options.set_build_seconds(bounded(arguments.build_seconds));
  options.set_build_memory_mib(bounded(arguments.build_memory_mib));
  options.set_max_harnesses(bounded(arguments.max_harnesses));
  options.mutable_functions()->Add(arguments.functions.begin(), arguments.functions.end());
  options.set_sanitizers(arguments.sanitizers);
  options.set_model_url(arguments.model_url);
  options.set_model_name(arguments.model);
  options.set_model_key_variable(arguments.model_key_variable);
  return subject;
}

Settings settings_of(const AutoArguments& arguments) {
  if (arguments.output.empty()) throw UsageError("-o needs the name of a folder");
  Settings settings{.name = "auto", .base = fs::current_path(), .kept_reports = 0};
  settings.reports = fs::absolute(arguments.output).lexically_normal();
  settings.folder = settings.reports / "state";
  settings.fleet.store = settings.folder / "store";
  *settings.plan.add_subjects() = subject_of(arguments);
  settings.plan.set_seconds(checked_budget(arguments.seconds.value_or(kAutoSeconds)));
  settings.plan.set_minimize_seconds(kAutoMinimizeSeconds);
  settings.plan.set_prune_above(kAutoPruneAbove);
  arguments.host.apply(settings);
  return settings;
}

/// The report replaces whole folders, so they must be ours.
Fd lock_output_folder(const fs::path& folder, const std::string& source) {
  std::error_code absent;
  if (fs::equivalent(folder, source, absent))
    throw UsageError(folder.string() + ": is SOURCE itself; choose another folder for -o");
  if (!fs::exists(folder / kFolderMark, absent)) {
    for (const char* name : {"state", "findings", "harnesses", "targets", "ranking.json",
                             "report.html", "report.md", "report.json"}) {
      if (!fs::exists(folder / name, absent)) continue;
      throw UsageError(
          fmt::format("{}: has a `{}` that `reprise auto` would replace; choose "
                      "another folder",
                      folder.string(), name));
    }
  }
  mark_campaign_folder(folder);
  Fd lock = try_lock_file(folder / kFolderMark);
  if (!lock)
    throw UsageError(folder.string() +
                     ": in use by another reprise; stop it, or choose another folder");
  return lock;
}

/// A repository may move, but another one's findings would be taken for this one's.
void check_same_repository(const Ledger& ledger, const Settings& settings) {
  const fs::path now = settings.plan.subjects(0).repository().url();
  for (const Project& project :
       ledger.messages<Project>("SELECT project FROM projects WHERE campaign = $1")) {
    const fs::path before = project.subject().repository().url();
    if (project.targets().empty() || before.stem() == now.stem()) continue;
    throw UsageError(fmt::format("{}: holds the results for {}; choose another folder",
                                 settings.reports.string(), before.string()));
  }
}

/// Goes on with a run that was stopped, unless the options have changed. A new run still has its
/// corpus and findings.
uint32_t resume_or_start(const Ledger& ledger, const Plan& plan, bool has_own_time) {
  if (const std::optional<Run> run = active_run(ledger)) {
    if (message_json(run->plan.subjects(0)) == message_json(plan.subjects(0)) &&
        (!has_own_time || plan.seconds() == run->plan.seconds())) {
      log_info("resuming run {}", run->number);
      return run->number;
    }
    cancel_run(ledger);
  }
  return start_run(ledger, "manual", plan);
}

int run_auto(const AutoArguments& arguments) {
  const Settings settings = settings_of(arguments);
  const Fd lock =
      lock_output_folder(settings.reports, settings.plan.subjects(0).repository().url());
  catch_stop_signals();
  const Site site(settings, Secrets::take(settings.secret_names()));
  const std::unique_ptr<Database> database = site.open_database();
  const Ledger ledger{*database, settings.name};
  check_same_repository(ledger, settings);
  const uint32_t run = resume_or_start(ledger, settings.plan, arguments.seconds.has_value());
  std::optional<Node> node(std::in_place, site, all_agents());
  return follow_run(site, run, node);
}

}  // namespace

Command auto_command() {
  const auto arguments = std::make_shared<AutoArguments>();
  AutoArguments& to = *arguments;
  Command command{
      .name = "auto",
      .help = "From a C or C++ repository to a report, with no harness written",
      .arguments =
          {{"SOURCE", &to.source, "A folder or a git URL", true},
           {"-o,--output", &to.output, "The folder for the report; resumed if in use before", true},
           {"--time", &to.seconds, "Seconds of fuzzing, for all harnesses together (default 300)"},
           {"--revision", &to.revision, "A commit, branch or tag"},
           {"--function", &to.functions, "Write a harness for this function, not the best ranked"},
           {"--max-harnesses", &to.max_harnesses, "How many harnesses to write at most"},
           {"--sanitizers", &to.sanitizers, "As -fsanitize= takes them, or none"},
           {"--trust", &to.trust, "Run the repository's build with no sandbox"},
           {"--image", &to.image, "Build in this Docker or Podman image"},
           {"--container-engine", &to.container_engine, "docker or podman"},
           {"--build-time", &to.build_seconds, "Seconds for each command of the build"},
           {"--build-memory", &to.build_memory_mib, "MiB for the build"},
           {"--model-url", &to.model_url, "An OpenAI-compatible API that writes harnesses too"},
           {"--model", &to.model, "The model's name in that API"},
           {"--model-key-env", &to.model_key_variable, "The environment variable with its key"}},
      .run = [arguments] { return run_auto(*arguments); }};
  to.host.declare(command);
  return command;
}

}  // namespace reprise::campaign
