#pragma once

#include "base/rng.h"
#include "fuzzer/feedback/sketches.h"
#include "fuzzer/races/causality.h"
#include "model/testcase.h"

namespace reprise {

/// The operations of one run, and the pairs of them that another schedule could reverse.
///
/// Two operations *conflict* if two tasks make them on one object, and not both only read. Memory,
/// locks and channels are objects, and so is the kernel for calls on files, sockets and processes.
class Conflicts {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Operation {
    Point at;  ///< Among its own task's arrivals.
    uint32_t order = 0;
    uint32_t task = 0;
    uint32_t kind = 0;
    uint32_t object = kNone;
    uint32_t previous = kNone;  ///< The task's operations before and after it.
    uint32_t next = kNone;
    uint32_t held = kNone;  ///< The task's innermost lock, among `holdings_`.
    uint64_t source = 0;    ///< The site of the write that it saw; 0 for the first value.
    uint64_t time_ns = 0;

    bool writes() const { return kind != REPRISE_EVENT_READ && kind != REPRISE_EVENT_READ_LOCK; }
  };

  /// Indices of operations. To let `second` overtake `first`, the task of `first` must stop at
  /// `hold`, before it takes any lock that the other needs on its way.
  struct Pair {
    uint32_t hold = 0;
    uint32_t first = 0;
    uint32_t second = 0;
    uint32_t settled_order = 0;  ///< Of the held task, as the other sees it.
    uint64_t sleep_ns = 0;       ///< How long after `hold` a timer wakes the other, if it must.
    bool follows_exit = false;   ///< The held task had ended, so it may have been joined.
  };

  Conflicts(std::span<const Event> events, Rng& rng);

  const std::vector<Operation>& operations() const { return operations_; }
  /// For each three sites that make a pair, its first instance and then a few at random.
  const std::vector<std::vector<Pair>>& pairs() const { return pairs_; }
  const Causality& causality() const { return causality_; }

  /// Whether its object is that of some pair.
  bool is_contended(const Operation& operation) const;
  /// Whether `task` does something to its object that conflicts with it. May say so in error.
  bool concerns(const Operation& operation, uint32_t task) const;

 private:
  /// Three of the operations on one object at one site.
  struct Samples {
    uint32_t first = 0;
    uint32_t last = 0;
    uint32_t random = 0;
    uint32_t count = 0;
  };

  struct Object {
    std::vector<Samples> sites;
    uint64_t last_write_site = 0;
    uint64_t users = 0;  ///< A bit for each task, modulo 64.
    uint64_t writers = 0;
    bool is_contended = false;
  };

  struct Holding {
    uint32_t operation = 0;
    uint32_t outer = kNone;
  };

  struct Progress {
    uint32_t last = kNone;
    uint32_t held = kNone;
  };

  void add_operation(const Event& event, uint32_t order);
  void use_object(uint32_t index);
  void add_pair(uint32_t first, uint32_t second);
  uint32_t without_lock(uint32_t held, uint32_t object);

  Rng& rng_;
  Causality causality_;
  std::vector<Operation> operations_;
  std::vector<Holding> holdings_;
  std::vector<Progress> progress_;  ///< By task.
  KeyNumbers object_numbers_;
  std::vector<Object> objects_;
  KeyNumbers point_numbers_;
  std::vector<uint32_t> hits_;
  std::unordered_map<uint64_t, uint32_t> last_lockings_;  ///< Orders, by task and object.
  std::unordered_map<uint64_t, std::pair<uint32_t, uint32_t>> pair_numbers_;  ///< And instances.
  std::vector<std::vector<Pair>> pairs_;
};

}  // namespace reprise
