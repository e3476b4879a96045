#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "campaign/broker/broker.h"

namespace reprise::campaign {
namespace {

struct MemoryQueues {
  std::mutex mutex;
  std::condition_variable_any arrival;
  std::list<Delivery> waiting;
  std::list<Delivery> taken;
  uint64_t published = 0;
};

class MemoryBroker : public Broker {
 public:
  explicit MemoryBroker(std::shared_ptr<MemoryQueues> queues) : queues_(std::move(queues)) {}

  void publish(const Delivery& delivery) override {
    const std::scoped_lock lock(queues_->mutex);
    queues_->waiting.emplace_back(delivery).entry = std::to_string(++queues_->published);
    queues_->arrival.notify_all();
  }

  std::optional<Delivery> receive(const std::vector<std::string>& receivers,
                                  const std::stop_token& stop) override {
    std::unique_lock lock(queues_->mutex);
    auto found = queues_->waiting.end();
    const auto has_arrived = [&] {
      found = std::ranges::find_first_of(queues_->waiting, receivers, {}, &Delivery::receiver);
      return found != queues_->waiting.end();
    };
    if (!queues_->arrival.wait_for(lock, stop, std::chrono::seconds(1), has_arrived))
      return std::nullopt;
    queues_->taken.splice(queues_->taken.end(), queues_->waiting, found);
    return *found;
  }

  // A consumer cannot be lost without the queues.
  void hold(const Delivery& /*delivery*/) override {}

  void acknowledge(const Delivery& delivery) override {
    const std::scoped_lock lock(queues_->mutex);
    queues_->taken.remove_if([&](const Delivery& one) { return one.entry == delivery.entry; });
  }

  std::set<std::string> tasks_for(const std::string& receiver) override {
    const std::scoped_lock lock(queues_->mutex);
    std::set<std::string> tasks;
    for (const auto* list : {&queues_->waiting, &queues_->taken}) {
      for (const Delivery& delivery : *list) {
        if (delivery.receiver == receiver) tasks.insert(delivery.task);
      }
    }
    return tasks;
  }

 private:
  std::shared_ptr<MemoryQueues> queues_;
};

}  // namespace

BrokerSource memory_brokers() {
  return [queues = std::make_shared<MemoryQueues>()](const std::string& /*consumer*/) {
    return std::make_unique<MemoryBroker>(queues);
  };
}

}  // namespace reprise::campaign
