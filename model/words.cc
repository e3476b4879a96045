#include "model/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace reprise {
namespace {

/// Longer words are nobody's misspelling, and would make the comparison slow.
constexpr size_t kLongestMisspelling = 100;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_word(std::string_view word, const Words& choices) {
  if (choices.empty() || word.size() > kLongestMisspelling) return std::nullopt;
  const std::string lower = lowered(word);
  const auto distance = [&](const std::string& choice) {
    return edit_distance(lower, lowered(choice));
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, nearest.size() * 2 / 5)) return nearest;
  // A key without its unit, such as `timeout` for `timeout_ms`.
  for (const std::string& choice : choices) {
    if (choice.starts_with(lower + "_")) return choice;
  }
  return std::nullopt;
}

std::string suggestion_for(std::string_view word, const Words& choices) {
  if (choices.empty()) return "there are none";
  if (const auto near = nearest_word(word, choices)) {
    return fmt::format("did you mean `{}`?", *near);
  }
  return fmt::format("the choices are {}", fmt::join(choices, ", "));
}

}  // namespace reprise
