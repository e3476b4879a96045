#include "model/outcome.h"

namespace reprise {
namespace {

constexpr std::array<std::string_view, 6> kVerdictNames = {"ok",       "crash",  "hang",
                                                           "deadlock", "memory", "logic"};

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

}  // namespace reprise
