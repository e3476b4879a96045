#pragma once

#include <string>

#include "model/run_costs.h"

namespace reprise {

inline constexpr std::string_view kRunCostsLead = "cost of a run: ";

/// One JSON object of averages, for `reprise bench` and for the curious. `wall_ns` is the time that
/// the whole fuzz loop took for these runs.
std::string describe_run_costs(const RunCosts& costs, uint64_t wall_ns);

}  // namespace reprise
