#include "autoharness/harness/misuse.h"

#include <fmt/core.h>

#include <algorithm>

#include "autoharness/harness/code.h"

namespace reprise::source {
namespace {

constexpr int kDullProbes = 6;

std::string kind_of(const TrialFailure& failure) {
  return failure.summary.substr(0, failure.summary.find_first_of(" :"));
}

}  // namespace

const Words& probe_inputs() {
  static const Words probes = {"a",
                               "0",
                               "ab",
                               "12",
                               "a b",
                               "a=1",
                               "",
                               "\n",
                               "a\nb\n",
                               "[a]\nb = 1\n",
                               R"({"a": [1, "b"]})",
                               "<a b=\"c\">d</a>",
                               "a,b\n1,2\n",
                               std::string(16, '\0'),
                               std::string(16, '\1')};
  return probes;
}

bool fails_throughout(const std::vector<TrialFailure>& failures) {
  const auto fails = [&](const std::string& probe) {
    return std::ranges::count(failures, probe, &TrialFailure::input) > 0;
  };
  return std::count_if(probe_inputs().begin(), probe_inputs().begin() + kDullProbes, fails) >=
         kDullProbes - 1;
}

bool is_harness_fault(const TrialFailure& failure, const std::string& harness_file) {
  if (contains(failure.summary, fs::path(harness_file).filename().string() + ":")) return true;
  const std::string guess = fmt::format("'{}", kGuessPrefix);
  const std::string static_guess = fmt::format(".{}", kGuessPrefix);
  return std::ranges::any_of(split(failure.output, "\n"), [&](const std::string& line) {
    const bool names_culprit =
        contains(line, "<== Memory access") || contains(line, "global variable");
    const bool frees_ours =
        kind_of(failure) == "bad-free" && contains(line, "'the_") && names_culprit;
    return frees_ours || (names_culprit && (contains(line, guess) || contains(line, static_guess)));
  });
}

bool is_refusal(const TrialFailure& failure) {
  return is_any_of(kind_of(failure), {"assertion-failure", "abort", "exit"});
}

bool is_null_access(const TrialFailure& failure) {
  constexpr size_t kDigitsInFirstPage = 3;
  const size_t address = failure.summary.rfind("address 0x");
  return contains(failure.output, "null pointer") || contains(failure.output, "the zero page") ||
         (address != std::string::npos &&
          failure.summary.size() - address <= 10 + kDigitsInFirstPage);
}

bool is_undefined_arithmetic(const TrialFailure& failure) {
  return contains(failure.output, "runtime error:") &&
         (contains(failure.output, "shift") || contains(failure.output, "integer overflow"));
}

}  // namespace reprise::source
