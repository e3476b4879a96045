#pragma once

#include "model/outcome.h"
#include "protocols/models/input_model.h"

namespace reprise {

/// One reply for each message of the input that the driver got to, in that order.
std::vector<Reply> replies_in(const Outcome& outcome);

}  // namespace reprise
