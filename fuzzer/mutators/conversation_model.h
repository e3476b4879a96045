#pragma once

#include <memory>

#include "model/target_settings.h"
#include "protocols/models/input_model.h"

namespace reprise {

/// The model for a target with an [input] table, or null where inputs are plain bytes: for a
/// harness, and for a command with no protocol. Throws UsageError.
///
/// It changes the fields of messages, and the conversation itself: which messages there are, in
/// what order, on which connections, and which of them race.
std::unique_ptr<InputModel> make_input_model(const TargetSettings& settings);

}  // namespace reprise
