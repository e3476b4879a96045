#include "fuzzer/mutators/program_strings.h"

#include <algorithm>

#include "fuzzer/mutators/fields.h"

namespace reprise {
namespace {

constexpr size_t kShortestKeyword = 3;
constexpr size_t kLongestKeyword = 32;

bool could_be_keyword(std::string_view text) {
  if (text.size() < kShortestKeyword || text.size() > kLongestKeyword) return false;
  constexpr std::string_view kFormats[] = {"%s", "%d", "%u", "%l", "%z", "%p", "%x", "%c", "%."};
  const auto is_in_text = [&](std::string_view part) { return text.find(part) != text.npos; };
  return std::ranges::count(text, ' ') <= 1 && std::ranges::none_of(kFormats, is_in_text);
}

}  // namespace

std::vector<ByteView> keyword_strings_in(ByteView data) {
  std::vector<ByteView> strings;
  size_t start = 0;
  for (size_t at = 0; at < data.size(); ++at) {
    if (is_text_byte(data[at])) continue;
    const ByteView text = data.subspan(start, at - start);
    if (data[at] == 0 && could_be_keyword(text_of(text))) strings.push_back(text);
    start = at + 1;
  }
  return strings;
}

}  // namespace reprise
