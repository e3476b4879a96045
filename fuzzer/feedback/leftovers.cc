#include "fuzzer/feedback/leftovers.h"

#include <set>
#include <utility>

#include "base/text.h"

namespace reprise {

std::vector<Testcase> Leftovers::add_run(const Testcase& testcase, const Outcome& outcome) {
  constexpr size_t kMostNames = 1024;
  const bool is_first = !std::exchange(has_run_, true);
  std::set<std::string_view> in_every_run;
  for (const std::string_view line : split_lines(outcome.output)) {
    const std::string_view name = text_after(line, "reprise: left waiting: ");
    if (name.empty()) continue;
    if (is_first || seen_.contains(name)) in_every_run.insert(name);
    if (seen_.size() < kMostNames) seen_.try_emplace(std::string(name), testcase);
  }
  std::vector<Testcase> failing;
  for (auto& [name, first] : seen_) {
    if (!first || in_every_run.contains(name)) continue;
    failing.push_back(*std::exchange(first, std::nullopt));
    failing.back().input.assign(name.begin(), name.end());
  }
  return failing;
}

}  // namespace reprise
