#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reprise {

/// The path of a Rust function, without its hash and generic arguments, and alike for both mangling
/// schemes: "app::Store::get", "app::serve::{closure}", "<app::Id as core::fmt::Debug>::fmt".
/// Nothing if `symbol` is not Rust's.
std::optional<std::string> rust_function_name(std::string_view symbol);

}  // namespace reprise
