// The load for benchmarks/broker.py, which says what is measured.
// Usage: broker_benchmark CAMPAIGN-FILE WORKERS SLICE-SECONDS SECONDS
// SLICE-SECONDS of 0 makes slices take no time, and "bare" runs the peer. Prints one JSON object.

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "campaign/broker/redis.h"
#include "campaign/database/runs.h"
#include "campaign/node.h"

namespace reprise::campaign {
namespace {

constexpr int kSimulatedTargets = 10;
constexpr double kWarmUpSeconds = 3;

struct Counters {
  std::atomic<uint64_t> messages = 0;
  std::atomic<uint64_t> slices = 0;
  std::atomic<uint64_t> fuzzing = 0;
};

/// The execution agent's reads and writes of the database, with a sleep in place of the guest.
Conclusion simulate_slice(const Job& job, double seconds, Counters& counters) {
  const Slice& slice = job.content().fuzz();
  const std::string& target = slice.target().name();
  for (const char* sql : {"SELECT address FROM corpus_parts WHERE campaign = $1 AND target = $2",
                          "SELECT id FROM sightings WHERE campaign = $1 AND target = $2"}) {
    job.transact([&](const Ledger& ledger) { ledger.query(sql, {target}); });
  }
  // Slices that all ended together would measure bursts.
  const double spread = std::stoi(job.message.task_id().substr(0, 3), nullptr, 16) / 4096.0;
  ++counters.fuzzing;
  rest(job.stop, seconds * (0.5 + spread));
  --counters.fuzzing;
  job.check_stop();
  ++counters.slices;
  Content reply;
  SliceResult& result = *reply.mutable_fuzzed();
  result.set_target(target);
  result.set_granted_seconds(slice.seconds());
  result.set_seconds(slice.seconds());
  result.set_executions(1);
  return [reply, message = job.message](const Ledger& ledger) {
    ledger.query(
        "INSERT INTO slices VALUES ($1, $2, $3, $4, now_ms(), $5)",
        {message.run(), reply.fuzzed().target(), message.task_id(), std::string(4000, 'x')});
    return std::vector{reply};
  };
}

void measure(const Counters& counters, uint32_t workers, double warm_up, double seconds) {
  rest({}, warm_up);
  const uint64_t messages = counters.messages;
  const uint64_t slices = counters.slices;
  const double start = steady_seconds();
  double busy = 0;
  int samples = 0;
  for (; steady_seconds() < start + seconds; ++samples) {
    busy += counters.fuzzing;
    rest({}, 0.05);
  }
  const double elapsed = steady_seconds() - start;
  fmt::print(R"({{"messages_per_second": {}, "slices_per_second": {}, "busy_share": {}}})"
             "\n",
             (counters.messages - messages) / elapsed, (counters.slices - slices) / elapsed,
             busy / samples / workers);
}

void run_simulated_fleet(const Site& site, double slice_seconds, double seconds) {
  Counters counters;
  const auto counted = [&](const std::function<Conclusion(const Job&)>& handle) {
    return [&counters, handle](const Job& job) {
      Conclusion conclusion = handle(job);
      ++counters.messages;
      return conclusion;
    };
  };
  const auto execution = [&](const Job& job) {
    return simulate_slice(job, slice_seconds, counters);
  };
  const Node node(site, {{"orchestrator", counted(orchestrator_agent), true},
                         {"strategy", counted(strategy_agent), true},
                         {"execution", counted(execution)}});
  Plan plan;
  plan.set_seconds(1e9);
  for (int i = 0; i < kSimulatedTargets; ++i) {
    Subject& subject = *plan.add_subjects();
    subject.set_name(fmt::format("target-{}", i));
    subject.set_target(subject.name());
  }
  const std::unique_ptr<Database> database = site.open_database();
  start_run({*database, site.settings.name}, "manual", plan);
  measure(counters, site.settings.jobs, kWarmUpSeconds + slice_seconds, seconds);
}

/// The least that a durable queue can do: a row written, claimed and ended, and an entry added,
/// read and acknowledged. Each worker has its own messages, so none waits for another.
void run_bare_servers(const Site& site, double seconds) {
  const std::string message(500, 'x');
  site.open_database()->query(
      "CREATE TABLE bare (task TEXT PRIMARY KEY, state TEXT, message TEXT)");
  Counters counters;
  std::atomic<uint32_t> connected = 0;
  std::vector<std::jthread> workers(site.settings.jobs);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&](const std::stop_token& stop) {
      const std::unique_ptr<Database> database = site.open_database();
      Redis redis(site.settings.fleet.broker, site.secrets[kRedisPassword]);
      const std::string stream = random_name();
      redis.call({"XGROUP", "CREATE", stream, "group", "0", "MKSTREAM"});
      database->query("SELECT 1");
      for (++connected; connected < workers.size();) rest({}, 0.1);
      while (!stop.stop_requested()) {
        const std::string task = random_name();
        database->query("INSERT INTO bare VALUES ($1, 'queued', $2)", {task, message});
        const std::string entry = redis.call({"XADD", stream, "*", "message", message}).text;
        redis.call(
            {"XREADGROUP", "GROUP", "group", "worker", "COUNT", "1", "STREAMS", stream, ">"});
        database->query("UPDATE bare SET state = 'running' WHERE task = $1", {task});
        database->query("UPDATE bare SET state = 'done' WHERE task = $1", {task});
        redis.pipeline({{"XDEL", stream, entry}, {"XACK", stream, "group", entry}});
        ++counters.messages;
      }
    });
  }
  while (connected < workers.size()) rest({}, 0.1);
  measure(counters, site.settings.jobs, 1, seconds);
  for (std::jthread& worker : workers) worker.request_stop();
}

}  // namespace
}  // namespace reprise::campaign

int main(int argc, char** argv) try {
  using namespace reprise::campaign;
  if (argc != 5) throw reprise::UsageError("run benchmarks/broker.py");
  Settings settings = read_campaign_file(argv[1]);
  settings.jobs = std::stoi(argv[2]);
  const Site site(settings, Secrets::take({}));
  if (std::string_view(argv[3]) == "bare") {
    run_bare_servers(site, std::stod(argv[4]));
  } else {
    run_simulated_fleet(site, std::stod(argv[3]), std::stod(argv[4]));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
