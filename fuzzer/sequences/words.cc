#include "fuzzer/sequences/words.h"

#include <algorithm>

#include "base/text.h"

namespace reprise {
namespace {

constexpr size_t kMaxIdsPerRequest = 3;
constexpr std::string_view kWordBytes =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";

bool has_digit(std::string_view word) { return word.find_first_of("0123456789") != kNowhere; }

}  // namespace

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t at = 0; (at = text.find_first_of(kWordBytes, at)) != kNowhere;
       at += words.back().size()) {
    words.push_back(text.substr(at, text.find_first_not_of(kWordBytes, at) - at));
  }
  return words;
}

std::string without_ids(std::string_view text, size_t most_words) {
  std::string kept;
  for (const std::string_view word : words_in(text)) {
    if (!has_digit(word) && most_words-- > 0) kept.append(word).append(" ");
    if (most_words == 0) break;
  }
  return kept;
}

/// The first word is the verb, and what frames an HTTP request holds no id.
std::vector<std::string_view> ids_in(std::string_view message) {
  const size_t version = message.find(" HTTP/1.");
  std::vector<std::string_view> words = words_in(message.substr(0, version));
  if (const size_t body = message.find("\r\n\r\n"); version != kNowhere && body != kNowhere) {
    std::ranges::copy(words_in(message.substr(body)), std::back_inserter(words));
  }
  std::erase_if(words, [&](std::string_view word) {
    return !has_digit(word) || word.data() == message.data() || word == "v1" || word == "v2";
  });
  words.resize(std::min(words.size(), kMaxIdsPerRequest));
  return words;
}

}  // namespace reprise
