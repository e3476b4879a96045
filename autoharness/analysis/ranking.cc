#include "autoharness/analysis/ranking.h"

#include <fmt/core.h>

#include <algorithm>

#include "autoharness/sort_by.h"
#include "base/hash.h"

namespace reprise::source {
namespace {

constexpr double kPointsPerCallDepth = 2;
constexpr double kPointsPerPath = 0.25;
constexpr double kParsingFactor = 1.25;
/// For each flag, so that a function comes before a wrapper that fixes its flags.
constexpr double kFactorPerFlag = 1.03;
constexpr double kInternalFactor = 0.3;
constexpr double kExtraInputFactor = 0.8;
/// For one that stores a string in a big object, as a setter does.
constexpr double kIncidentalFactor = 0.4;

struct InputForm {
  const char* phrase;
  double factor;  ///< How directly a harness's bytes get there.
};

InputForm form_of(Purpose purpose) {
  switch (purpose) {
    case Purpose::buffer:
      return {"a buffer with its length", 1.0};
    case Purpose::container:
      return {"a C++ string or container", 1.0};
    case Purpose::string:
      return {"a string", 0.85};
    case Purpose::stream:
      return {"a stream", 0.7};
    case Purpose::path:
      return {"the name of a file", 0.5};
    case Purpose::block:
      return {"an array", 0.6};
    default:
      return {"a plain struct", 0.6};
  }
}

std::string amount(size_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

Candidate assess(const Lifecycles& lifecycles, const facts::Function& function) {
  const Program& program = lifecycles.program();
  const std::vector<Parameter>& parameters = lifecycles.parameters(function);
  Candidate candidate{.function = &function};
  Words& reasons = candidate.reasons;
  std::vector<int> inputs;
  double factor = 0;
  for (int i = 0; i < static_cast<int>(parameters.size()); ++i) {
    if (!parameters[i].is_input()) continue;
    const InputForm form = form_of(parameters[i].purpose);
    factor = inputs.empty() ? form.factor : std::max(factor, form.factor) * kExtraInputFactor;
    inputs.push_back(i);
    reasons.push_back(fmt::format("takes {} in `{}`", form.phrase, function.slots(i).name()));
  }
  if (inputs.empty() || names_destruction(function)) return candidate;

  candidate.reach = program.reach(function, inputs);
  bool parses = names_parsing(function);
  const int fed = function.kind() == facts::Function::CONSTRUCTOR
                      ? static_cast<int>(function.parameter_count())
                      : lifecycles.fed_object(function);
  if (fed >= 0) {
    for (const ObjectFunction& next :
         lifecycles.consumers(*record_in(function.slots(fed).type()), function)) {
      if (!names_parsing(*next.function) && !has_word(next.function->short_name(), {"next"}))
        continue;
      candidate.reach.add(program.reach(*next.function, {next.slot}));
      reasons.push_back(fmt::format("hands its input on to {}", next.function->name()));
      parses = true;
    }
  }

  const Reach::Use use = candidate.reach.total();
  uint32_t complexity = 0;
  for (const auto& [index, each] : candidate.reach.functions) {
    complexity += program.facts().functions(index).complexity();
  }
  if (use.weight() == 0) return candidate;
  reasons.push_back(fmt::format("input flows into {}, {} deep",
                                amount(candidate.reach.functions.size(), "function", "functions"),
                                amount(candidate.reach.depth, "call", "calls")));
  reasons.push_back(fmt::format("it decides {}, in code of cyclomatic complexity {}",
                                amount(use.branches, "branch", "branches"), complexity));
  reasons.push_back(fmt::format("it reaches {} and {}",
                                amount(use.pointer_uses, "use of a pointer", "uses of pointers"),
                                amount(use.copies, "copy or allocation", "copies or allocations")));
  if (parses) {
    for (const Parameter& parameter : parameters) {
      if (parameter.purpose == Purpose::scalar) factor *= kFactorPerFlag;
    }
    factor *= kParsingFactor;
    if (fed < 0) reasons.emplace_back("its name says that it parses");
  } else if (std::ranges::count(parameters, Purpose::object, &Parameter::purpose) > 0) {
    factor *= kIncidentalFactor;
    candidate.is_incidental = true;
    reasons.emplace_back("it works on an object, of which the input may be a small part");
  }
  if (program.is_internal(function)) {
    factor *= kInternalFactor;
    reasons.emplace_back("it seems to be no part of the public interface");
  }
  candidate.score = factor * (use.weight() + kPointsPerCallDepth * candidate.reach.depth +
                              kPointsPerPath * complexity);
  return candidate;
}

}  // namespace

std::vector<Candidate> rank_functions(const Lifecycles& lifecycles) {
  std::vector<Candidate> ranked;
  for (const facts::Function& function : lifecycles.program().functions()) {
    if (!lifecycles.program().is_callable(function)) continue;
    Candidate candidate = assess(lifecycles, function);
    if (candidate.score > 0) ranked.push_back(std::move(candidate));
  }
  sort_by(ranked, [](const Candidate& each) { return -each.score; });
  return ranked;
}

std::string target_name(const Lifecycles& lifecycles, const facts::Function& function) {
  const Program& program = lifecycles.program();
  const bool has_twin = std::ranges::any_of(program.functions(), [&](const facts::Function& other) {
    return &other != &function && other.name() == function.name() && program.is_callable(other) &&
           std::ranges::any_of(lifecycles.parameters(other), &Parameter::is_input);
  });
  if (!has_twin) return safe_name(function.name());
  return fmt::format("{}-{}", safe_name(function.name()),
                     hex64(hash64(bytes_of(function.key()))).substr(0, 6));
}

}  // namespace reprise::source
