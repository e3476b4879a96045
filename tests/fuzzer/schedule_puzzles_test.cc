#include <gtest/gtest.h>

#include "tests/fuzzer/puzzle_executor.h"

namespace reprise {
namespace {

/// Shared accesses that are never a bug, as a real program has.
void keep_books(PuzzleRun& run, int& mutex, int& total) {
  for (int i = 0; i < 6; ++i) {
    run.lock(mutex);
    const int before = run.read(total);
    run.write(total, before + 1);
    run.unlock(mutex);
    run.system_call(i);
  }
}

Puzzle counter_puzzle(bool locked) {
  return [locked](PuzzleRun& run) {
    int mutex = 0;
    int counter = 0;
    const auto increment = [&] {
      if (locked) run.lock(mutex);
      const int before = run.read(counter);
      run.write(counter, before + 1);
      if (locked) run.unlock(mutex);
    };
    run.run_tasks({increment, increment});
    if (counter != 2) run.fail();
  };
}

TEST(SchedulePuzzles, LostUpdate) { expect_solved(counter_puzzle(false), 200); }

TEST(SchedulePuzzles, InterleavingsOfCorrectCodeStayOutOfTheQueue) {
  const TemporaryFolder folder;
  PuzzleExecutor executor(counter_puzzle(true));
  const Statistics statistics = fuzz_puzzle(executor, folder.path(), {}, {.runs = 2'000});
  EXPECT_EQ(statistics.runs_to_finding, 0);
  EXPECT_GT(statistics.interleavings, 3);
  EXPECT_EQ(statistics.found_entries, 0);
}

TEST(SchedulePuzzles, LockOrderDeadlock) {
  expect_solved(
      [](PuzzleRun& run) {
        int a = 0, b = 0, books = 0, total = 0;
        const auto take_both = [&](int& first, int& second) {
          keep_books(run, books, total);
          run.lock(first);
          run.lock(second);
          run.unlock(second);
          run.unlock(first);
        };
        run.run_tasks({[&] { take_both(a, b); }, [&] { take_both(b, a); }});
      },
      500);
}

void three_switches(PuzzleRun& run) {
  int x = 0, y = 0, books = 0, total = 0;
  std::array<int, 3> seen{};
  run.run_tasks({[&] {
                   keep_books(run, books, total);
                   run.write(x, 1);
                   run.write(x, 0);
                   seen[1] = run.read(y);
                   run.write(x, 2);
                   run.write(x, 0);
                   keep_books(run, books, total);
                 },
                 [&] {
                   keep_books(run, books, total);
                   seen[0] = run.read(x);
                   run.write(y, 1);
                   run.write(y, 0);
                   seen[2] = run.read(x);
                 }});
  if (seen == std::array{1, 1, 2}) run.fail();
}

TEST(SchedulePuzzles, ThreeSwitchesThatNoBranchShows) { expect_solved(three_switches, 20'000); }

TEST(SchedulePuzzles, ThirdTaskMustGoFirst) {
  expect_solved(
      [](PuzzleRun& run) {
        int order = 0;
        const auto task = [&](int digit) { return [&, digit] { order = order * 10 + digit; }; };
        run.run_tasks({task(1), task(2), task(3)});
        if (order == 321) run.fail();
      },
      500);
}

TEST(SchedulePuzzles, RaceThatNeedsAnInputBeforeAndInsideTheWindow) {
  expect_solved(
      [](PuzzleRun& run) {
        int busy = 0, books = 0, total = 0;
        if (!run.at_least(run.input.size(), 8)) return;
        run.run_tasks({[&] {
                         keep_books(run, books, total);
                         if (!run.matches(text_of(run.input.first(4)), "MOVE")) return;
                         run.write(busy, 1);
                         run.write(busy, 0);
                       },
                       [&] {
                         keep_books(run, books, total);
                         if (!run.branch(run.read(busy) == 1)) return;
                         if (run.equals(load<uint32_t>(&run.input[4]), 0xdeadbeef, 4)) run.fail();
                       }});
      },
      5'000);
}

const SearchOptions kAsTest = [] {
  SearchOptions options;
  options.target.take_no_input();
  return options;
}();

/// The last of many tasks must run while the first is between two steps.
Puzzle crowd_puzzle(bool locked) {
  return [locked](PuzzleRun& run) {
    int mutex = 0, begun = 0, ended = 0;
    const auto step = [&](int& flag, int line) {
      if (locked) run.lock(mutex, line);
      run.write(flag, 1, line + 1);
      if (locked) run.unlock(mutex, line + 2);
    };
    std::vector<std::function<void()>> tasks(150, [&] {
      step(begun, 1000);
      step(ended, 2000);
    });
    tasks.emplace_back([&] {
      if (locked) run.lock(mutex);
      const int has_begun = run.read(begun);
      if (has_begun != run.read(ended)) run.fail();
      if (locked) run.unlock(mutex);
    });
    run.run_tasks(tasks);
  };
}

TEST(DirectedPuzzles, OneTaskAmongManyIsNamed) { expect_solved(crowd_puzzle(false), 10, kAsTest); }

TEST(DirectedPuzzles, TaskIsHeldBeforeItTakesTheLock) {
  expect_solved(crowd_puzzle(true), 10, kAsTest);
}

TEST(DirectedPuzzles, OldMonitorGetsNoDirectedSwitch) {
  const TemporaryFolder folder;
  PuzzleExecutor executor(counter_puzzle(false));
  SearchOptions options = kAsTest;
  options.target.takes_directions = false;
  std::vector<Testcase> failures;
  fuzz_puzzle(executor, folder.path(), options, {.runs = 500}, &failures);
  ASSERT_FALSE(failures.empty());
  for (const Testcase& failure : failures) EXPECT_FALSE(failure.schedule.is_directed());
}

TEST(DirectedPuzzles, ReversalsBuildOnEachOther) { expect_solved(three_switches, 2'000, kAsTest); }

TEST(DirectedPuzzles, RingOfTwentyLocks) {
  expect_solved(
      [](PuzzleRun& run) {
        std::array<int, 20> locks{};
        std::vector<std::function<void()>> tasks;
        tasks.reserve(locks.size());
        for (size_t i = 0; i < locks.size(); ++i) {
          tasks.emplace_back([&, i] {
            run.lock(locks[i]);
            run.lock(locks[(i + 1) % locks.size()]);
            run.unlock(locks[(i + 1) % locks.size()]);
            run.unlock(locks[i]);
          });
        }
        run.run_tasks(tasks);
      },
      300, kAsTest);
}

void save_in_two_steps(PuzzleRun& run) {
  int stage = 0, books = 0, total = 0;
  run.run_tasks({[&] {
    keep_books(run, books, total);
    stage = 1;
    run.system_call(82);
    if (!run.chance(REPRISE_CHANCE_RENAME)) stage = 2;
    keep_books(run, books, total);
  }});
  if (stage == 1) run.fail();
}

TEST(FaultPuzzles, KillBetweenWriteAndRename) {
  expect_solved(save_in_two_steps, 1'000, {.target = {.faults = {REPRISE_KILL}}});
}

TEST(FaultPuzzles, FailedRename) {
  expect_solved(save_in_two_steps, 500, {.target = {.faults = {REPRISE_FAIL_RENAME}}});
}

TEST(FaultPuzzles, OnlyTheEnabledKindsAreInjected) {
  const TemporaryFolder folder;
  PuzzleExecutor executor(save_in_two_steps);
  const SearchOptions options{.target = {.faults = {REPRISE_FAIL_FSYNC}}};
  EXPECT_EQ(fuzz_puzzle(executor, folder.path(), options, {.runs = 1'000}).runs_to_finding, 0);
}

}  // namespace
}  // namespace reprise
