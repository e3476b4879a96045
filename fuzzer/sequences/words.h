#pragma once

#include <string>
#include <vector>

namespace reprise {

/// As views into the text.
std::vector<std::string_view> words_in(std::string_view text);

/// The words of the text that are no ids or numbers, up to `most_words`.
std::string without_ids(std::string_view text, size_t most_words);

/// The first few words of a request that look like ids, as views into it.
std::vector<std::string_view> ids_in(std::string_view message);

}  // namespace reprise
