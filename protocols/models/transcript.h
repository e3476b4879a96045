#pragma once

#include "protocols/models/input_model.h"

namespace reprise {

/// One reply for each message that the driver's lines in `output` show as sent, in that order.
std::vector<Reply> replies_in_transcript(std::string_view output);

}  // namespace reprise
