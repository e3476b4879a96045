#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace reprise::source {

using Choices = std::initializer_list<std::string_view>;

std::string shell_quoted(std::string_view word);

/// The words of an identifier or a path, in lower case: "XMLParse_v2" has xml, parse and v.
Words name_words(std::string_view name);

bool has_word(std::string_view name, Choices choices);

/// Letters, digits, '_' and '-' only, and not empty: safe in paths, manifests and TARGET arguments.
std::string safe_name(std::string_view name);

/// The line of a compiler's or linker's output that best says why it failed, made printable.
std::string first_error(std::string_view output);

/// The bytes that the inside of a C string literal stands for.
std::string unescaped(std::string_view literal);

template <typename List, typename More>
void append(List& list, const More& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace reprise::source
