#include <algorithm>
#include <future>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "cli/bench_tables.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "executor/reset_cost.h"
#include "hypervisor/ram.h"
#include "workspace/accel.h"
#include "workspace/bench/contest.h"
#include "workspace/bench/increments.h"
#include "workspace/bench/loadvm.h"
#include "workspace/session.h"

namespace reprise {
namespace {

using Figures = nlohmann::ordered_json;
using Contender = Contest::Contender;

constexpr uint64_t kLargeBenchRam = 8192 * kMib;
constexpr uint64_t kSmallBenchRam = 256 * kMib;

struct BenchArguments {
  bool json = false;
  uint64_t seconds = 4;
  uint64_t trials = 3;
  uint64_t memory_runs = 5000;
  std::string accel;
  std::string folder;
  std::string target;
  std::string conversation;
};

using BenchTrials = std::vector<Contest::Trial>;

/// The median trial.
Figures fuzzer_row(const std::string& name, BenchTrials trials) {
  Figures rates;
  for (const Contest::Trial& trial : trials) rates.push_back(trial.runs_per_second);
  std::ranges::sort(trials, {}, &Contest::Trial::runs_per_second);
  const Contest::Trial& median = trials[trials.size() / 2];
  Figures row = {{"name", name}, {"runs_per_second", median.runs_per_second}, {"trials", rates}};
  if (!median.costs.empty()) row["costs"] = Figures::parse(median.costs);
  if (median.private_mib > 0) row["private_mib"] = median.private_mib;
  return row;
}

Figures measure_resets(const Loadvm& loadvm, double seconds) {
  constexpr std::pair<uint32_t, uint64_t> kResets[] = {{10, kSmallBenchRam},
                                                       {100, kSmallBenchRam},
                                                       {100, kLargeBenchRam},
                                                       {1000, kSmallBenchRam},
                                                       {10'000, kSmallBenchRam}};
  Figures rows;
  for (const auto& [pages, ram_bytes] : kResets) {
    const ResetCost cost = measure_reset_cost(pages, ram_bytes, seconds);
    Figures row = {{"dirty_pages", pages},
                   {"memory_mib", ram_bytes / kMib},
                   {"floor_us", cost.floor_us},
                   {"reset_us", cost.reset_us},
                   {"times_floor", cost.reset_us / cost.floor_us},
                   {"bitmap_us", cost.bitmap_us}};
    if (pages == 100 && ram_bytes == kSmallBenchRam && loadvm.program()) {
      const double loadvm_us = loadvm.microseconds();
      row["loadvm_us"] = loadvm_us;
      row["times_faster_than_loadvm"] = loadvm_us / cost.reset_us;
    }
    rows.push_back(row);
  }
  return rows;
}

/// Two processes share nothing, so they show what this machine's two cores can give.
Figures measure_workers(const Contest& contest, const BenchArguments& arguments,
                        const std::string& accel) {
  BenchTrials one;
  BenchTrials two;
  BenchTrials apart;
  const auto try_workers = [&](unsigned count) {
    return contest.try_workers(count, arguments.seconds, accel);
  };
  for (uint64_t trial = 0; trial < arguments.trials; ++trial) {
    one.push_back(try_workers(1));
    two.push_back(try_workers(2));
    std::future<Contest::Trial> other = std::async(std::launch::async, try_workers, 1);
    apart.push_back({try_workers(1).runs_per_second});
    apart.back().runs_per_second += other.get().runs_per_second;
  }
  Figures rows = {fuzzer_row("One worker", one), fuzzer_row("Two workers", two),
                  fuzzer_row("Two separate processes", apart)};
  const double base = rows[0]["runs_per_second"];
  for (Figures& row : rows) row["times_one_worker"] = row["runs_per_second"].get<double>() / base;
  return rows;
}

/// All that has to share one host. The fuzzers take turns, so that they meet the same load.
Figures measure_on_this_kvm(const fs::path& folder, const BenchArguments& arguments) {
  const Contest contest(folder);
  const unsigned seconds = arguments.seconds;
  std::map<Contender, BenchTrials> trials;
  for (uint64_t trial = 0; trial < arguments.trials; ++trial) {
    for (const Contender contender : Contest::kContenders) {
      if (!contest.has(contender)) continue;
      trials[contender].push_back(contest.try_fuzzer(contender, seconds, "kvm"));
    }
  }
  Figures figures;
  for (const auto& [contender, rates] : trials) {
    figures["fuzzers"].push_back(fuzzer_row(Contest::name_of(contender), rates));
  }
  figures["memory"] = {
      {"runs", arguments.memory_runs},
      {"private_mib_by_quarter", contest.private_memory_mib(arguments.memory_runs)}};
  figures["memory"]["further_worker_mib"] = contest.try_workers(2, seconds, "kvm").private_mib -
                                            contest.try_workers(1, seconds, "kvm").private_mib;
  figures["resets"] = measure_resets(Loadvm(folder), seconds / 4.0);
  return figures;
}

Figures measure_in_emulated_host(const fs::path& folder, const BenchArguments& arguments) {
  const Contest contest(folder);
  EmulatedHostOptions host = emulated_host_for(
      kSmallBenchRam,
      {"bench-here", folder, "--seconds", std::to_string(arguments.seconds), "--trials",
       std::to_string(arguments.trials), "--memory-runs", std::to_string(arguments.memory_runs)});
  // Nobody locks the copy of `folder`, so a temporary folder made beside it would clear it away.
  host.environment = {"XDG_CACHE_HOME=/tmp/cache", "TMPDIR=/dev/shm"};
  host.programs = contest.programs();
  if (const std::optional<fs::path> qemu = Loadvm(folder).program()) host.programs.push_back(*qemu);
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || std::ranges::count(host.programs, entry.path()) != 0) continue;
    host.files[entry.path()] = {.contents = read_file(entry.path())};
  }
  const EmulatedHostResult result = run_in_emulated_host(host);
  if (result.exit_code != 0) throw HostError("the benchmark failed:\n" + printable(result.output));
  Figures figures = Figures::parse(last_lines(result.output, 1));

  // What `reprise fuzz` does on this machine. It is no like-for-like row, so it comes last.
  BenchTrials rates(arguments.trials);
  for (Contest::Trial& rate : rates) {
    rate = contest.try_fuzzer(Contender::reprise, arguments.seconds, "emulated");
  }
  figures["fuzzers"].push_back(fuzzer_row("Reprise, mutating outside the host", rates));
  return figures;
}

void add_fork_server_ratios(Figures& fuzzers) {
  for (const Figures& peer : Figures(fuzzers)) {
    if (peer["name"] != Contest::name_of(Contender::afl_fork_server)) continue;
    for (Figures& row : fuzzers) {
      row["times_fork_server"] =
          row["runs_per_second"].get<double>() / peer["runs_per_second"].get<double>();
    }
  }
}

/// Against the floor for the fewest pages.
void add_floor_ratios(Figures& figures) {
  const double floor_s = figures["resets"][0]["floor_us"].get<double>() / 1e6;
  for (Figures& row : figures["fuzzers"])
    row["times_floor"] = row["runs_per_second"].get<double>() * floor_s;
}

Figures measure_jsmn(const BenchArguments& arguments, const std::string& accel) {
  const TemporaryFolder folder;
  const Contest contest(folder.path());
  contest.prepare(accel);
  Loadvm(folder.path()).prepare();
  log_info("measuring: {} trials of {} s for each fuzzer", arguments.trials, arguments.seconds);
  Figures figures = accel == "emulated" ? measure_in_emulated_host(folder.path(), arguments)
                                        : measure_on_this_kvm(folder.path(), arguments);
  figures["workers"] = measure_workers(contest, arguments, accel);
  add_fork_server_ratios(figures["fuzzers"]);
  add_floor_ratios(figures);
  return figures;
}

Figures measure_conversation(const BenchArguments& arguments, const std::string& accel) {
  const Bytes conversation = read_file(arguments.conversation);
  Session session(arguments.target, accel);
  return {{"increments", measure_increments(session.executor(), conversation,
                                            static_cast<double>(arguments.seconds))}};
}

int run_bench(const BenchArguments& arguments) {
  if (arguments.seconds < 1 || arguments.seconds > 3600) {
    throw UsageError("--seconds must be from 1 to 3600");
  }
  if (arguments.trials < 1 || arguments.trials > 100) {
    throw UsageError("--trials must be from 1 to 100");
  }
  if (arguments.target.empty() != arguments.conversation.empty()) {
    throw UsageError("--target and --conversation go together");
  }
  const std::string accel = resolved_accel(arguments.accel);
  Figures figures = {{"host", accel}};
  figures.update(arguments.target.empty() ? measure_jsmn(arguments, accel)
                                          : measure_conversation(arguments, accel));
  if (arguments.json) {
    fmt::print("{}\n", figures.dump());
  } else {
    print_bench_tables(figures);
  }
  return kExitOk;
}

}  // namespace

Command bench_command() {
  const auto arguments = std::make_shared<BenchArguments>();
  return {.name = "bench",
          .help = "Measure the fuzz loop and the reset against their peers on this host",
          .arguments = {{"--json", &arguments->json, "Print the figures as one JSON object"},
                        {"--seconds", &arguments->seconds, "The length of one trial (default 4)"},
                        {"--trials", &arguments->trials,
                         "Trials for each fuzzer; the median counts (default 3)"},
                        {"--memory-runs", &arguments->memory_runs,
                         "Runs over which to watch a worker's memory (default 5000)"},
                        {"--target", &arguments->target,
                         "Measure incremental snapshots on this target instead"},
                        {"--conversation", &arguments->conversation,
                         "An input of many messages for --target"},
                        accel_argument(arguments->accel)},
          .run = [arguments] { return run_bench(*arguments); }};
}

Command bench_here_command() {
  const auto arguments = std::make_shared<BenchArguments>();
  return {.name = "bench-here",
          .arguments = {{"FOLDER", &arguments->folder, "", true},
                        {"--seconds", &arguments->seconds},
                        {"--trials", &arguments->trials},
                        {"--memory-runs", &arguments->memory_runs}},
          .run = [arguments] {
            fmt::print("{}\n", measure_on_this_kvm(arguments->folder, *arguments).dump());
            return kExitOk;
          }};
}

}  // namespace reprise
