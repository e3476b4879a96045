#pragma once

#include "protocols/json.h"

namespace reprise::outside {

/// Answers DNS queries on a bound UDP socket, in whichever class they ask. A name without records
/// does not exist.
[[noreturn]] void serve_names(int fd, const Json& records);

}  // namespace reprise::outside
