#pragma once

#include <string>
#include <vector>

namespace reprise {

enum class Language { c, cxx };

/// The path of clang 19 for `language`. Throws HostError if it is not installed.
std::string find_clang(Language language);

/// Turns the arguments of a clang or libFuzzer build into those that build for a guest: our
/// instrumentation in place of libFuzzer's, and the runtime if the command links. Arguments that
/// name no input, such as --version, come back as they are.
std::vector<std::string> instrumented_arguments(const std::vector<std::string>& arguments);

}  // namespace reprise
