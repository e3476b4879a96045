#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "cli/accel.h"
#include "cli/bench/workload.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "executor/reset_cost.h"
#include "hypervisor/ram.h"

namespace reprise {
namespace {

using Figures = nlohmann::ordered_json;
using Contender = Workload::Contender;

constexpr uint64_t kLargeBenchRam = 8192 * kMib;
constexpr uint64_t kSmallBenchRam = 256 * kMib;

struct BenchArguments {
  bool json = false;
  uint64_t seconds = 4;
  uint64_t trials = 3;
  uint64_t memory_runs = 5000;
  std::string accel;
  std::string folder;
};

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

Figures fuzzer_row(const std::string& name, const std::vector<double>& trials) {
  return {{"name", name}, {"runs_per_second", median_of(trials)}, {"trials", trials}};
}

/// All that has to share one host. The fuzzers take turns, so that they meet the same load.
Figures measure_on_this_kvm(const Workload& workload, const BenchArguments& arguments) {
  const unsigned seconds = arguments.seconds;
  std::map<Contender, std::vector<double>> trials;
  for (uint64_t trial = 0; trial < arguments.trials; ++trial) {
    for (const Contender contender : Workload::kContenders) {
      if (!workload.has(contender)) continue;
      trials[contender].push_back(workload.runs_per_second(contender, seconds, "kvm"));
    }
  }
  Figures figures;
  for (const auto& [contender, rates] : trials) {
    figures["fuzzers"].push_back(fuzzer_row(Workload::name_of(contender), rates));
  }
  figures["memory"] = {
      {"runs", arguments.memory_runs},
      {"private_mib_by_quarter", workload.private_memory_mib(arguments.memory_runs)}};
  constexpr std::pair<uint32_t, uint64_t> kResets[] = {{10, kSmallBenchRam},
                                                       {100, kSmallBenchRam},
                                                       {100, kLargeBenchRam},
                                                       {1000, kSmallBenchRam},
                                                       {10'000, kSmallBenchRam}};
  for (const auto& [pages, ram_bytes] : kResets) {
    const ResetCost cost = measure_reset_cost(pages, ram_bytes, seconds / 4.0);
    figures["resets"].push_back({{"dirty_pages", pages},
                                 {"memory_mib", ram_bytes / kMib},
                                 {"floor_us", cost.floor_us},
                                 {"reset_us", cost.reset_us},
                                 {"times_floor", cost.reset_us / cost.floor_us}});
  }
  return figures;
}

Figures measure_in_emulated_host(const fs::path& folder, const BenchArguments& arguments) {
  const Workload workload(folder);
  EmulatedHostOptions host = emulated_host_for(
      kSmallBenchRam,
      {"bench-here", folder, "--seconds", std::to_string(arguments.seconds), "--trials",
       std::to_string(arguments.trials), "--memory-runs", std::to_string(arguments.memory_runs)});
  host.environment = {"XDG_CACHE_HOME=/tmp/cache"};
  host.programs = workload.programs();
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || std::ranges::count(host.programs, entry.path()) != 0) continue;
    host.files[entry.path()] = {.contents = read_file(entry.path())};
  }
  const EmulatedHostResult result = run_in_emulated_host(host);
  if (result.exit_code != 0) throw HostError("the benchmark failed:\n" + printable(result.output));
  Figures figures = Figures::parse(last_lines(result.output, 1));

  // What `reprise fuzz` does on this machine. It is no like-for-like row, so it comes last.
  std::vector<double> rates(arguments.trials);
  for (double& rate : rates) {
    rate = workload.runs_per_second(Contender::reprise, arguments.seconds, "emulated");
  }
  figures["fuzzers"].push_back(fuzzer_row("Reprise, mutating outside the host", rates));
  return figures;
}

void add_fork_server_ratios(Figures& fuzzers) {
  for (const Figures& peer : Figures(fuzzers)) {
    if (peer["name"] != Workload::name_of(Contender::afl_fork_server)) continue;
    for (Figures& row : fuzzers) {
      row["times_fork_server"] =
          row["runs_per_second"].get<double>() / peer["runs_per_second"].get<double>();
    }
  }
}

void print_bench_tables(const Figures& figures) {
  fmt::print("Host: {}\n\n{:36}{:>10}{:>20}\n", figures["host"].get<std::string>(),
             "Whole fuzz loop on jsmn", "runs/s", "times fork server");
  for (const Figures& row : figures["fuzzers"]) {
    const double ratio = row.value("times_fork_server", 0.0);
    fmt::print("{:36}{:10.0f}{:>20}\n", row["name"].get<std::string>(),
               row["runs_per_second"].get<double>(),
               ratio > 0 ? fmt::format("{:.1f}", ratio) : "-");
  }
  fmt::print("\n{:>11}{:>10}{:>12}{:>20}{:>13}\n", "Dirty pages", "RAM, MiB", "floor, us",
             "run and reset, us", "times floor");
  for (const Figures& row : figures["resets"]) {
    fmt::print("{:11}{:10}{:12.1f}{:20.1f}{:13.2f}\n", row["dirty_pages"].get<int>(),
               row["memory_mib"].get<int>(), row["floor_us"].get<double>(),
               row["reset_us"].get<double>(), row["times_floor"].get<double>());
  }
  fmt::print("\nPrivate memory after each quarter of {} runs, MiB:",
             figures["memory"]["runs"].get<uint64_t>());
  for (const double mib : figures["memory"]["private_mib_by_quarter"]) fmt::print(" {:.1f}", mib);
  fmt::print("\n");
}

int run_bench(const BenchArguments& arguments) {
  if (arguments.seconds < 1 || arguments.seconds > 3600) {
    throw UsageError("--seconds must be from 1 to 3600");
  }
  if (arguments.trials < 1 || arguments.trials > 100)
    throw UsageError("--trials must be from 1 to 100");
  const bool emulated = choose_accel(arguments.accel) == Accel::emulated;
  const std::string accel = emulated ? "emulated" : "kvm";
  const TemporaryFolder folder;
  const Workload workload(folder.path());
  workload.prepare(accel);
  log_info("measuring: {} trials of {} s for each fuzzer", arguments.trials, arguments.seconds);
  Figures figures = {{"host", accel}};
  figures.update(emulated ? measure_in_emulated_host(folder.path(), arguments)
                          : measure_on_this_kvm(workload, arguments));
  add_fork_server_ratios(figures["fuzzers"]);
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
            fmt::print("{}\n", measure_on_this_kvm(Workload(arguments->folder), *arguments).dump());
            return kExitOk;
          }};
}

}  // namespace reprise
