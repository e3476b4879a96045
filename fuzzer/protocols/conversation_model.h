#pragma once

#include <memory>

#include "fuzzer/mutators/input_model.h"
#include "model/target_settings.h"

namespace reprise {

/// The model for a target with an [input] table, or null for a harness. Throws UsageError.
///
/// It changes the fields of messages, and the conversation itself: which messages there are, in
/// what order, on which connections, and which of them race.
std::unique_ptr<InputModel> make_input_model(const TargetSettings& settings);

}  // namespace reprise
