#pragma once

#include <unordered_map>

#include "model/outcome.h"

namespace reprise {

/// Follows a run's events, and knows which of them no schedule could have put in another order.
///
/// Starting a task, waking it and joining it give such an order. Handing over a lock does not: who
/// gets it first is just what a schedule decides. Tasks are numbered from 0 as they appear, and an
/// `order` is an event's index.
class Causality {
 public:
  static constexpr uint32_t kNoTask = UINT32_MAX;

  struct Task {
    uint16_t id = 0;
    uint32_t parent = kNoTask;
    uint64_t first_site = 0;  ///< In code. Tasks that do the same work mostly share it.
    bool has_exited = false;
    /// When it last came back from a wait that no task ended.
    uint32_t timer_order = 0;
    uint64_t timer_ns = 0;
  };

  /// False for an event that it cannot place: one before any task, or of one task too many.
  bool observe(const Event& event, uint32_t order);

  uint32_t current() const { return current_; }
  const Task& task(uint32_t number) const { return states_[number].task; }
  size_t task_count() const { return states_.size(); }
  /// The time of the last change of task.
  uint64_t now_ns() const { return now_ns_; }

  /// The events of `task` below this order must precede what the current task does next.
  uint32_t settled_order(uint32_t task) const;

  /// The tasks, but for `held`, that started or woke `target` between two orders, directly or not.
  /// Those nearest to it come first.
  std::vector<uint32_t> enablers(uint32_t target, uint32_t held, uint32_t first,
                                 uint32_t last) const;

 private:
  struct State {
    Task task;
    std::vector<uint32_t> clock;
    std::vector<uint32_t> exited_children;
    bool is_in_call = false;
    bool is_woken = true;
    bool is_unlocking = false;
    bool is_joining = false;
  };

  struct Link {
    uint32_t order = 0;
    uint32_t from = 0;
    uint32_t to = 0;
  };

  uint32_t number_of(uint16_t id);
  void resume(uint32_t order);
  void arrive(const Event& event);
  void enable(const Event& event, uint32_t order);
  void merge(uint32_t from, uint32_t into, uint32_t order);

  std::unordered_map<uint16_t, uint32_t> numbers_;
  std::vector<State> states_;
  std::vector<Link> links_;
  uint32_t current_ = kNoTask;
  uint64_t now_ns_ = 0;
};

}  // namespace reprise
