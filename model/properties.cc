#include "model/properties.h"

#include <algorithm>

#include "agents/abi/properties.h"
#include "model/pages/wording.h"
#include "model/records.h"

namespace reprise {

void PropertyTally::note(const Outcome& outcome) {
  constexpr size_t kMostProperties = 10'000;
  constexpr size_t kLongestName = 300;
  for (const auto& [type, is_met, text] : records_in(outcome)) {
    if (type != REPRISE_RECORD_PROPERTY) continue;
    const std::string kind = text.starts_with(REPRISE_PROPERTY_ALWAYS)      ? "always"
                             : text.starts_with(REPRISE_PROPERTY_SOMETIMES) ? "sometimes"
                             : text.starts_with(REPRISE_PROPERTY_REACHABLE) ? "reachable"
                                                                            : "";
    if (kind.empty()) continue;
    const std::pair key(kind, one_line(text.substr(1, kLongestName)));
    if (met_.size() < kMostProperties || met_.contains(key)) met_[key] |= is_met != 0;
  }
}

std::vector<Property> PropertyTally::properties() const {
  std::vector<Property> all;
  all.reserve(met_.size());
  for (const auto& [key, met] : met_) all.push_back({key.first, key.second, met});
  std::ranges::sort(all, {},
                    [](const Property& one) { return std::tie(one.met, one.kind, one.name); });
  return all;
}

}  // namespace reprise
