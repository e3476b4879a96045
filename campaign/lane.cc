#include "campaign/lane.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

#include "base/log.h"
#include "campaign/file_lock.h"

namespace reprise::campaign {
namespace {

constexpr double kHeadStartSeconds = 1;
constexpr double kLongestBeatSeconds = 5;
constexpr size_t kLongestReason = 4000;

std::string host_name() {
  char name[256] = {};
  ::gethostname(name, sizeof name - 1);
  return printable(name);
}

double beat_seconds(const Site& site) {
  return std::min(site.settings.fleet.lease_seconds / 4, site.is_fleet() ? kLongestBeatSeconds : 1);
}

bool is_task_running(const Ledger& ledger, const std::string& task) {
  return !ledger
              .query("SELECT 1 FROM tasks WHERE campaign = $1 AND task = $2 AND state = 'running'",
                     {task})
              .empty();
}

/// For what the relay or a later try makes up for.
void if_available(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    log_debug("{}", error.what());
  }
}

}  // namespace

Lane::Lane(const Site& site, std::vector<Agent> agents)
    : site_(site),
      agents_(std::move(agents)),
      name_(fmt::format("{}-{}-{}", host_name(), ::getpid(), random_name().substr(0, 6))),
      broker_(site.brokers(name_)),
      database_(site.open_database()),
      ledger_{*database_, site.settings.name} {
  for (const Agent& agent : agents_) receivers_.push_back(agent.name);
  // Numbered folders are used again, so what a killed worker left does not pile up.
  for (int number = 1; !scratch_lock_; ++number) {
    scratch_ = site.work() / "lanes" / std::to_string(number);
    scratch_lock_ = try_lock_file(scratch_.string() + ".lock");
  }
  announce();
}

void Lane::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      std::optional<Delivery> delivery;
      persist(stop, [&] {
        announce();
        delivery = broker_->receive(receivers_, stop);
      });
      if (!delivery) continue;
      take(*delivery, stop);
      // Its lease outlasted the broker's patience, so it stays pending, to be reclaimed again.
      if (delivery->reclaimed && is_task_running(ledger_, delivery->task)) continue;
      if_available([&] { broker_->acknowledge(*delivery); });
    } catch (const Stopped&) {
      break;
    } catch (const std::exception& error) {
      log_warning("{}", printable(site_.secrets.redacted(error.what())));
      rest(stop, 1);
    }
  }
  if_available([&] { withdraw_worker(ledger_, name_); });
}

void Lane::take(const Delivery& delivery, const std::stop_token& stop) {
  const FleetSettings& fleet = site_.settings.fleet;
  std::optional<Claim> claim;
  use_database(stop,
               [&] { claim = claim_task(ledger_, delivery.task, name_, fleet.lease_seconds); });
  if (!claim) return;
  if (delivery.reclaimed) log_info("took over task {} from a silent worker", delivery.task);

  // The database's copy is the one that counts: who can write to the broker cannot give orders.
  Envelope message;
  Failure failure;
  try {
    read_message(claim->envelope, message);
    if (message.version() > kMessageVersion)
      throw HostError("the task is from a newer release of Reprise; upgrade this worker");
    if (claim->attempt > fleet.attempts)
      throw HostError(fmt::format("no worker came back from its {} attempts", fleet.attempts));
    return conclude(delivery, claim->run, perform(message, delivery, stop), "", stop);
  } catch (const Stopped&) {
    return use_database(stop, [&] { release_tasks_of(ledger_, name_); });
  } catch (const std::exception& error) {
    failure.set_reason(printable(site_.secrets.redacted(error.what()).substr(0, kLongestReason)));
    failure.set_bad_input(dynamic_cast<const UsageError*>(&error) != nullptr);
  }
  if (failure.reason().empty()) failure.set_reason("it failed");
  if (!failure.bad_input() && claim->attempt < fleet.attempts) {
    log_warning("{} failed, and will be tried again: {}", message.type(), failure.reason());
    return use_database(stop, [&] {
      retry_task(ledger_, delivery.task, name_, failure.reason(),
                 beat_seconds(site_) * claim->attempt * claim->attempt);
    });
  }
  if (delivery.receiver != "orchestrator") *failure.mutable_request() = message.content();
  Content failed;
  *failed.mutable_failed() = failure;
  // An orchestrator that cannot even take note of a failure would be told of it for ever.
  conclude(delivery, claim->run,
           message.content().has_failed() ? abandon_run(claim->run, failure.reason())
                                          : reply_with(std::move(failed)),
           failure.reason(), stop);
}

Conclusion Lane::perform(const Envelope& message, const Delivery& delivery,
                         const std::stop_token& stop) {
  const auto agent = std::ranges::find(agents_, message.receiver(), &Agent::name);
  if (agent == agents_.end()) throw HostError("it was in the queue of another agent");
  std::stop_source interruption;
  const std::stop_callback forward(stop, [&] { interruption.request_stop(); });
  const std::jthread lease(
      [&](const std::stop_token& done) { keep_lease(delivery, interruption, done); });
  const std::stop_token interrupted = interruption.get_token();
  const auto transact = [&](const std::function<void(const Ledger&)>& work) {
    use_database(interrupted, [&] { database_->transaction([&] { work(ledger_); }); });
  };
  fs::remove_all(scratch_);
  try {
    Conclusion conclusion = agent->handle({message, site_, scratch_, interrupted, transact});
    fs::remove_all(scratch_);
    return conclusion;
  } catch (const std::exception&) {
    // Ctrl-C reaches the agent's children too, and their end is then no failure.
    if (interrupted.stop_requested()) throw Stopped();
    throw;
  }
}

void Lane::keep_lease(const Delivery& delivery, std::stop_source& interruption,
                      const std::stop_token& done) {
  while (rest(done, beat_seconds(site_))) {
    // The database first, so that its lease has ended by the time the broker reclaims the entry.
    if_available([&] {
      const std::scoped_lock lock(database_mutex_);
      const Lease lease =
          renew_lease(ledger_, delivery.task, name_, site_.settings.fleet.lease_seconds);
      // A slice keeps what it has done. Other work would be lost, so a pause lets it finish.
      if (lease == Lease::lost || (lease == Lease::paused && delivery.receiver == "execution"))
        interruption.request_stop();
    });
    announce();
    if_available([&] { broker_->hold(delivery); });
  }
}

void Lane::conclude(const Delivery& delivery, uint32_t run, const Conclusion& conclusion,
                    const std::string& reason, const std::stop_token& stop) {
  std::vector<Envelope> sent;
  use_database(stop, [&] {
    database_->transaction([&] {
      sent.clear();
      if (!end_task(ledger_, delivery.task, name_, reason)) return;
      for (Content& content : conclusion(ledger_)) {
        sent.push_back(envelope_for(std::move(content), delivery.receiver, run));
        add_task(ledger_, sent.back(), kHeadStartSeconds);
      }
    });
  });
  if_available([&] {
    for (const Envelope& envelope : sent)
      broker_->publish({envelope.receiver(), envelope.task_id(), message_json(envelope)});
  });
}

void Lane::announce() {
  if (steady_seconds() < next_announcement_) return;
  const double lease_seconds = site_.settings.fleet.lease_seconds;
  next_announcement_ = steady_seconds() + lease_seconds / 3;
  std::string agents;
  for (const std::string& receiver : receivers_) agents += (agents.empty() ? "" : " ") + receiver;
  const std::scoped_lock lock(database_mutex_);
  if_available([&] { announce_worker(ledger_, name_, agents, lease_seconds); });
}

void Lane::use_database(const std::stop_token& stop, const std::function<void()>& work) {
  persist(stop, [&] {
    const std::scoped_lock lock(database_mutex_);
    work();
  });
}

size_t relay_tasks(const Ledger& ledger, Broker& broker) {
  std::map<std::string, std::set<std::string>> published;
  size_t count = 0;
  for (const DueTask& due : due_tasks(ledger)) {
    if (!published.contains(due.receiver)) published[due.receiver] = broker.tasks_for(due.receiver);
    if (published[due.receiver].contains(due.task)) continue;
    broker.publish({due.receiver, due.task, envelope_of_task(ledger, due.task)});
    ++count;
  }
  return count;
}

}  // namespace reprise::campaign
