#pragma once

#include <memory>

#include "model/executor.h"
#include "protocols/models/input_model.h"

namespace reprise {

/// The model for a harness that plays scripts. Every line that it makes matches the grammar.
/// Throws UsageError if the grammar is malformed.
std::unique_ptr<InputModel> make_script_model(std::string_view grammar);

/// Runs the input "help", which such a harness answers with its grammar.
std::string ask_for_grammar(Executor& executor);

}  // namespace reprise
