#include "model/outcome.h"

namespace reprise {
namespace {

constexpr std::array<std::string_view, 6> kVerdictNames = {"ok",       "crash",  "hang",
                                                           "deadlock", "memory", "logic"};

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

std::optional<Verdict> verdict_named(std::string_view name) {
  for (size_t i = 0; i < kVerdictNames.size(); ++i) {
    if (kVerdictNames[i] == name) return static_cast<Verdict>(i);
  }
  return std::nullopt;
}

}  // namespace reprise
