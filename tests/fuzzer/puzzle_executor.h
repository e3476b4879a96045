#pragma once

#include <ucontext.h>

#include <deque>
#include <functional>
#include <map>

#include "fuzzer/fuzzer.h"

namespace reprise {

/// One run of a puzzle: a tiny target that reports its branches, comparisons and shared accesses by
/// hand. Each is named by its source line, so write one to a line. Tasks follow the rules of
/// model/testcase.h.
class PuzzleRun {
 public:
  PuzzleRun(const Testcase& testcase, const RunOptions& options)
      : input(testcase.input), entropy(testcase.entropy), testcase_(testcase), options_(options) {}

  const ByteView input;
  const uint64_t entropy;

  bool branch(bool taken, int line = __builtin_LINE());
  bool equals(uint64_t value, uint64_t constant, uint8_t width, int line = __builtin_LINE());
  bool same(uint64_t left, uint64_t right, uint8_t width, int line = __builtin_LINE());
  bool at_least(uint64_t value, uint64_t constant, int line = __builtin_LINE());
  bool matches(std::string_view text, std::string_view wanted, int line = __builtin_LINE());
  void end(Verdict verdict, Cause cause);
  /// Loops until the run is out of time.
  void spin(int line = __builtin_LINE());
  void fail() { end(Verdict::crash, Cause::signal); }

  /// Runs the functions as tasks until all have ended or none can go on.
  void run_tasks(const std::vector<std::function<void()>>& bodies);
  int read(const int& variable, int line = __builtin_LINE());
  void write(int& variable, int value, int line = __builtin_LINE());
  void lock(int& mutex, int line = __builtin_LINE());
  void unlock(int& mutex, int line = __builtin_LINE());
  void system_call(int number);
  /// Whether the fault plan makes this operation fail.
  bool chance(reprise_chance kind);

  Outcome finish();

 private:
  struct Task {
    std::function<void()> body;
    uint16_t tid = 0;
    int priority = 0;
    std::map<uint64_t, uint32_t> hits;
    bool ended = false;
    const int* awaited = nullptr;
    ucontext_t context{};
    std::unique_ptr<char[]> stack;
  };

  void compare(uint8_t kind, ByteView left, ByteView right);
  bool arrive(uint64_t site, reprise_event_kind kind, const int* object = nullptr);
  void give_way();
  Task* next_task();

  const Testcase& testcase_;
  RunOptions options_;
  Outcome outcome_;
  std::map<uint32_t, uint32_t> counters_;
  std::map<uint64_t, uint32_t> hits_;
  std::map<const int*, uint64_t> object_names_;
  std::deque<Task> tasks_;
  Task* current_ = nullptr;
  ucontext_t scheduler_{};
  int lowest_priority_ = 0;
  int highest_priority_ = REPRISE_MAX_PRIORITY_LEVEL;
};

using Puzzle = std::function<void(PuzzleRun&)>;

class PuzzleExecutor : public Executor {
 public:
  /// Returns at most `max_outcomes` from each call.
  explicit PuzzleExecutor(Puzzle puzzle, size_t max_outcomes = SIZE_MAX)
      : puzzle_(std::move(puzzle)), max_outcomes_(max_outcomes) {}

  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& options) override;

  uint64_t runs = 0;

 private:
  Puzzle puzzle_;
  size_t max_outcomes_;
};

/// Fuzzes into `folder`, and counts every failure as a new finding.
Statistics fuzz_puzzle(Executor& executor, const fs::path& folder, SearchOptions options,
                       const FuzzLimits& limits, std::vector<Testcase>* failures = nullptr);

/// Expects each of several seeds to make `puzzle` fail within `runs`.
void expect_solved(const Puzzle& puzzle, uint64_t runs, const SearchOptions& options = {});

}  // namespace reprise
