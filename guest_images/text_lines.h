#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace reprise {

/// The pieces of `text` between separators. Nothing after a last separator is no piece.
inline std::vector<std::string_view> split_text(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(pieces.back().size() + 1, text.size()));
  }
  return pieces;
}

}  // namespace reprise
