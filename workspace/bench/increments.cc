#include "workspace/bench/increments.h"

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/rng.h"

namespace reprise {
namespace {

/// A stretch pays for its own incremental snapshot, as it does in the search.
constexpr size_t kEndingsPerStretch = 64;

struct TimedRuns {
  std::chrono::duration<double> time{};
  std::vector<uint64_t> digests;

  void add(Executor& executor, std::span<const Testcase> testcases) {
    const auto start = std::chrono::steady_clock::now();
    while (!testcases.empty()) {
      const std::vector<Outcome> outcomes = executor.run_some(testcases, {});
      for (const Outcome& outcome : outcomes) digests.push_back(outcome.digest);
      testcases = testcases.subspan(outcomes.size());
    }
    time += std::chrono::steady_clock::now() - start;
  }
  double per_second() const { return static_cast<double>(digests.size()) / time.count(); }
};

/// Keeps the first `kept` messages, and draws each later one from all of them. `starts` ends with
/// the conversation's size.
Testcase with_other_ending(ByteView conversation, std::span<const uint32_t> starts, size_t kept,
                           Rng& rng) {
  const size_t messages = starts.size() - 1;
  Testcase testcase{.input = array_from<uint8_t>(conversation.first(starts[kept]))};
  for (size_t i = kept; i < messages; ++i) {
    const size_t drawn = rng.below(messages);
    const ByteView message = conversation.first(starts[drawn + 1]).subspan(starts[drawn]);
    testcase.input.insert(testcase.input.end(), message.begin(), message.end());
  }
  return testcase;
}

}  // namespace

nlohmann::ordered_json measure_increments(Executor& executor, ByteView conversation,
                                          double seconds) {
  std::vector<uint32_t> starts =
      executor.run({.input = array_from<uint8_t>(conversation)}).boundaries;
  starts.insert(starts.begin(), 0);
  if (starts.back() != conversation.size()) starts.push_back(conversation.size());
  const size_t messages = starts.size() - 1;
  if (messages < 2) {
    throw UsageError(
        "--conversation needs two messages or more, and a target that marks them with "
        "reprise_boundary");
  }
  Rng rng(1);
  nlohmann::ordered_json rows;
  for (const size_t kept :
       std::set{messages / 2, messages * 3 / 4, messages * 9 / 10, messages - 1}) {
    TimedRuns whole;
    TimedRuns endings;
    while (whole.time.count() < seconds) {
      std::vector<Testcase> stretch(kEndingsPerStretch);
      for (Testcase& testcase : stretch)
        testcase = with_other_ending(conversation, starts, kept, rng);
      whole.add(executor, stretch);
      for (Testcase& testcase : stretch) testcase.shared_prefix = starts[kept];
      endings.add(executor, stretch);
    }
    size_t same = 0;
    for (size_t i = 0; i < whole.digests.size(); ++i)
      same += whole.digests[i] == endings.digests[i];
    rows.push_back({{"messages", messages},
                    {"kept", kept},
                    {"root_runs_per_second", whole.per_second()},
                    {"runs_per_second", endings.per_second()},
                    {"times_root", endings.per_second() / whole.per_second()},
                    {"runs", whole.digests.size()},
                    {"same_digest", same}});
  }
  return rows;
}

}  // namespace reprise
