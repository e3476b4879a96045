#pragma once

#include <memory>

#include "protocols/models/input_model.h"

namespace reprise {

/// The model for an input that is a program's random numbers, eight bytes each.
std::unique_ptr<InputModel> make_choice_model();

}  // namespace reprise
