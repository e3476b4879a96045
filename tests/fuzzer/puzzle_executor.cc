#include "tests/fuzzer/puzzle_executor.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace reprise {
namespace {

constexpr size_t kPuzzleStackBytes = 64 << 10;

/// makecontext cannot portably pass a pointer.
thread_local PuzzleRun* starting_run = nullptr;

}  // namespace

bool PuzzleRun::branch(bool taken, int line) {
  ++counters_[2 * line + taken];
  outcome_.busy_ns += 10;
  return taken;
}

void PuzzleRun::compare(uint8_t kind, ByteView left, ByteView right) {
  if (!options_.comparisons || std::ranges::equal(left, right)) return;
  Comparison& logged = outcome_.comparisons.emplace_back(Comparison{kind});
  logged.left_size = std::min(left.size(), sizeof logged.left);
  logged.right_size = std::min(right.size(), sizeof logged.right);
  std::copy_n(left.begin(), logged.left_size, logged.left);
  std::copy_n(right.begin(), logged.right_size, logged.right);
}

bool PuzzleRun::equals(uint64_t value, uint64_t constant, uint8_t width, int line) {
  compare(REPRISE_COMPARE_CONSTANT, object_bytes(constant).first(width),
          object_bytes(value).first(width));
  return branch(value == constant, line);
}

bool PuzzleRun::same(uint64_t left, uint64_t right, uint8_t width, int line) {
  compare(REPRISE_COMPARE_INTEGERS, object_bytes(left).first(width),
          object_bytes(right).first(width));
  return branch(left == right, line);
}

bool PuzzleRun::at_least(uint64_t value, uint64_t constant, int line) {
  compare(REPRISE_COMPARE_CONSTANT, object_bytes(constant), object_bytes(value));
  return branch(value >= constant, line);
}

bool PuzzleRun::matches(std::string_view text, std::string_view wanted, int line) {
  compare(REPRISE_COMPARE_MEMORY, bytes_of(text), bytes_of(wanted));
  return branch(text == wanted, line);
}

void PuzzleRun::end(Verdict verdict, Cause cause) {
  if (outcome_.verdict != Verdict::ok) return;
  outcome_.verdict = verdict;
  outcome_.cause = cause;
}

void PuzzleRun::spin(int line) {
  counters_[2 * line] = UINT8_MAX;
  outcome_.busy_ns =
      options_.busy_limit_ns != 0 ? options_.busy_limit_ns : TargetSettings{}.timeout_ns;
  end(Verdict::hang, Cause::busy_budget);
}

PuzzleRun::Task* PuzzleRun::next_task() {
  Task* best = nullptr;
  for (Task& task : tasks_) {
    if (task.ended || (task.awaited != nullptr && *task.awaited != 0)) continue;
    const bool wins_tie = best != nullptr && task.priority == best->priority && &task == current_;
    if (best == nullptr || task.priority > best->priority || wins_tie) best = &task;
  }
  return best;
}

void PuzzleRun::run_tasks(const std::vector<std::function<void()>>& bodies) {
  for (const auto& body : bodies) {
    Task& task = tasks_.emplace_back(Task{body, static_cast<uint16_t>(tasks_.size() + 1)});
    for (const Priority& priority : testcase_.schedule.priorities) {
      if (priority.tid == task.tid) task.priority = priority.level;
    }
    task.stack = std::make_unique_for_overwrite<char[]>(kPuzzleStackBytes);
    getcontext(&task.context);
    task.context.uc_stack = {.ss_sp = task.stack.get(), .ss_size = kPuzzleStackBytes};
    task.context.uc_link = &scheduler_;
    const auto start = +[] {
      Task& self = *starting_run->current_;
      self.body();
      self.ended = true;
    };
    makecontext(&task.context, start, 0);
  }
  starting_run = this;
  while (Task* next = next_task()) {
    if (next != current_) {
      const uint64_t tid = next->tid;
      const uint64_t role = REPRISE_ROLE_SCHEDULED | REPRISE_ROLE_FAULTS;
      outcome_.events.push_back({role << 32 | tid << 16 | tid, REPRISE_EVENT_TASK});
    }
    current_ = next;
    swapcontext(&scheduler_, &next->context);
  }
  current_ = nullptr;
  if (!std::ranges::all_of(tasks_, &Task::ended)) end(Verdict::deadlock, Cause::deadlock);
}

void PuzzleRun::give_way() { swapcontext(&current_->context, &scheduler_); }

bool PuzzleRun::arrive(uint64_t site, reprise_event_kind kind, const int* object) {
  const Point here{site, ++hits_[site]};
  const uint64_t name = object_names_.try_emplace(object, object_names_.size()).first->second;
  outcome_.events.push_back({site, kind, name});
  uint64_t index = 0;
  const Point own{site, ++current_->hits[site]};
  const auto fires = [&](const Point& at, uint16_t task = 0) {
    const bool is_here = task == 0 ? at == here : task == current_->tid && at == own;
    if (is_here) outcome_.events.push_back({site, REPRISE_EVENT_TRIGGER, index});
    ++index;
    return is_here;
  };
  bool switched = false;
  bool faulted = false;
  for (const Switch& item : testcase_.schedule.switches) {
    if (!fires(item.at, item.task)) continue;
    switched = true;
    if (item.to != 0) tasks_.at(item.to - 1).priority = ++highest_priority_;
  }
  for (const Fault& fault : testcase_.faults) {
    if (!fires(fault.at)) continue;
    faulted = true;
    current_->ended |= fault.kind == REPRISE_KILL;
  }
  if (switched) current_->priority = --lowest_priority_;
  if (switched || current_->ended) give_way();
  return faulted;
}

int PuzzleRun::read(const int& variable, int line) {
  arrive(line, REPRISE_EVENT_READ, &variable);
  return variable;
}

void PuzzleRun::write(int& variable, int value, int line) {
  arrive(line, REPRISE_EVENT_WRITE, &variable);
  variable = value;
}

void PuzzleRun::lock(int& mutex, int line) {
  arrive(line, REPRISE_EVENT_LOCK, &mutex);
  current_->awaited = &mutex;
  if (mutex != 0) give_way();
  current_->awaited = nullptr;
  mutex = 1;
}

void PuzzleRun::unlock(int& mutex, int line) {
  arrive(line, REPRISE_EVENT_UNLOCK, &mutex);
  mutex = 0;
  give_way();
}

void PuzzleRun::system_call(int number) {
  arrive(REPRISE_SITE_SYSCALL + number, REPRISE_EVENT_SYSCALL);
}

bool PuzzleRun::chance(reprise_chance kind) {
  return arrive(REPRISE_SITE_CHANCE + kind, REPRISE_EVENT_CHANCE);
}

Outcome PuzzleRun::finish() {
  constexpr uint32_t kBucketStarts[] = {2, 3, 4, 8, 16, 32, 128};
  for (const auto [counter, hits] : counters_) {
    outcome_.features.push_back(counter * 8 +
                                (std::ranges::upper_bound(kBucketStarts, hits) - kBucketStarts));
  }
  outcome_.virtual_ns = outcome_.busy_ns;
  outcome_.digest = hash64(array_bytes(outcome_.features));
  return std::move(outcome_);
}

std::vector<Outcome> PuzzleExecutor::run_some(std::span<const Testcase> testcases,
                                              const RunOptions& options) {
  std::vector<Outcome> outcomes;
  for (const Testcase& testcase : testcases.first(std::min(testcases.size(), max_outcomes_))) {
    PuzzleRun run(testcase, options);
    puzzle_(run);
    outcomes.push_back(run.finish());
    ++runs;
  }
  return outcomes;
}

Statistics fuzz_puzzle(Executor& executor, const fs::path& folder, SearchOptions options,
                       const FuzzLimits& limits, std::vector<Testcase>* failures) {
  const OutputFolder output(folder);
  Fuzzer fuzzer(std::move(options), limits, output,
                [&](const Testcase& testcase, const Outcome&, Executor&) {
                  if (failures != nullptr) failures->push_back(testcase);
                  return FindingNews{.is_new = true};
                });
  fuzzer.work(executor);
  return fuzzer.statistics();
}

void expect_solved(const Puzzle& puzzle, uint64_t runs, const SearchOptions& options) {
  std::string needed;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const TemporaryFolder folder;
    PuzzleExecutor executor(puzzle);
    SearchOptions seeded = options;
    seeded.random_seed = seed;
    const Statistics statistics = fuzz_puzzle(executor, folder.path(), std::move(seeded),
                                              {.runs = runs, .until_finding = true});
    EXPECT_GT(statistics.runs_to_finding, 0) << "seed " << seed;
    needed += std::to_string(statistics.runs_to_finding) + " ";
  }
  testing::Test::RecordProperty("runs_to_finding", needed);
}

}  // namespace reprise
