#pragma once

#include <nlohmann/json_fwd.hpp>

namespace reprise {

/// Prints the figures that `bench --json` would, for people.
void print_bench_tables(const nlohmann::ordered_json& figures);

}  // namespace reprise
