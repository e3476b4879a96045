#include "protocols/models/values.h"

#include <algorithm>

#include "base/text.h"

namespace reprise {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxFieldGrowth = 1024;
constexpr size_t kMaxRepeatedBytes = 40;

constexpr std::string_view kAwkwardStrings[] = {
    // Empty, blank and control characters.
    "", " ", "\t", "\n", "\r\n", "\0"sv, "a\0b"sv, "\x1b[2J", "\r\nX-Injected: 1",
    // Paths.
    ".", "..", "/", "//", "../", "../../../../etc/passwd", "..\\..\\a", "%2e%2e%2f", "%252e%252e",
    "~", "*", "a/b", ".git",
    // Broken escapes and encodings.
    "%", "%0", "%00", "%zz", "%ff", "%0d%0a", "%u0000", "\\", "\\u0000", "\\ud800", "\xff\xfe",
    "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80", "\xef\xbb\xbf", "\xf0\x9f\x92\xa9", "\xe2\x80\xae",
    "\xc4\xb0", "\xc3\x9f", "\xc2\xb2", "=?utf-8?B?", "====",
    // Text that another language might evaluate.
    "%s%s%s%s%n", "%999999d", "{0}", "{", "${a}", "{{7*7}}", "<%= 1 %>", "$(a)", "`a`", "; a", "'",
    "\"", "' OR '1'='1", "'); --", "<a>", "<!--", "]]>", "&#0;", "&a;", "(", "[", "(a+)+$",
    "*)(a=*",
    // Words with a meaning of their own.
    "null", "None", "undefined", "true", "false", "NaN", "Infinity", "__proto__", "constructor",
    "__class__", "$ref", "[]", "{}",
    // Numbers, times and addresses.
    "0", "-0", "-1", "00", "0x10", "1.5", "1e309", "1e-400", "99999999999999999999", "0000-00-00",
    "2023-02-30T25:61:61Z", "9999-12-31T23:59:59Z", "00000000-0000-0000-0000-000000000000", "@",
    "a@", "::", "[::1", "256.256.256.256", "http://", "http://localhost:99999/", "file:///"};

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  while (take_while(text, separators), !text.empty()) {
    words.push_back(take(text, text.find_first_of(separators)));
  }
  return words;
}

}  // namespace

std::string Values::pick(std::string_view choices) {
  const auto count = std::count(choices.begin(), choices.end(), '|') + 1;
  for (uint64_t skip = rng.below(count); skip > 0; --skip) take_until(choices, "|");
  return std::string(take_until(choices, "|"));
}

std::string Values::keyword() {
  const Bytes known = tools_.pick_keyword();
  return known.empty() ? word() : std::string(text_of(known));
}

std::string Values::awkward() {
  if (!rng.one_in(8)) return std::string(rng.pick(kAwkwardStrings));
  const std::string unit = pick("A|A|A|9|/|../|%41|%|\\|a.|,|(|[|\xc3\xa9");
  const uint64_t near = uint64_t{16} << rng.below(10);
  const uint64_t length = rng.between(near - 1, near + 8);
  std::string text;
  while (text.size() < length) text += unit;
  return text;
}

uint64_t Values::integer(uint64_t old) {
  switch (rng.below(4)) {
    case 0:
      return old + rng.below(9) - 4;
    case 1:
      return rng.below(18) - 1;
    case 2:
      return rng.below(uint64_t{2} << rng.below(16));
    default: {
      const uint64_t limit = uint64_t{2} << one_of({6, 7, 14, 15, 30, 31, 52, 62, 63});
      return limit + rng.below(3) - 1;
    }
  }
}

std::string Values::placeholder(std::string_view name) {
  const bool is_usable = !name.empty() && name.size() < 32 && name.find_first_of(".{}") == kNowhere;
  const std::string chosen =
      is_usable && !rng.one_in(3) ? std::string(name) : pick("id|id|id|name|token|body|*|*");
  return "{{" + chosen + pick("||||.2|.3") + "}}";
}

std::string Values::scrambled(std::string_view old) {
  Bytes field = to_bytes(old);
  tools_.mutate_field(field, old.size() + kMaxFieldGrowth);
  return std::string(text_of(field));
}

std::string Values::changed(std::string_view old, std::string_view name) {
  if (const auto number = to_number(old.substr(old.starts_with('-'))); number && !rng.one_in(3)) {
    const uint64_t value = integer(*number);
    return rng.one_in(2) ? std::to_string(value) : std::to_string(static_cast<int64_t>(value));
  }
  if (const Bytes other = tools_.pick_alternative(bytes_of(old)); !other.empty() && rng.one_in(2))
    return std::string(text_of(other));
  if (rng.one_in(4)) return keyword();
  switch (rng.below(10)) {
    case 0:
    case 1:
      return awkward();
    case 2: {
      const size_t at = rng.below(old.size() + 1);
      return std::string(old).insert(at, awkward());
    }
    case 3:
      return placeholder(name);
    case 4:
      return rng.one_in(2) ? word() : std::to_string(static_cast<int64_t>(integer(0)));
    default:
      return scrambled(old);
  }
}

std::string Values::with_word_changed(std::string_view text, std::string_view donor,
                                      std::string_view separators) {
  const std::vector<std::string_view> words = words_of(text, separators);
  if (words.empty()) return std::string(text) + changed("");
  const size_t index = rng.below(words.size());
  const std::string_view old = words[index];
  const std::string_view before = index > 0 ? words[index - 1] : text.substr(0, 0);
  const std::string gap =
      index > 0 ? std::string(before.end(), old.begin()) : std::string(1, separators[0]);
  const std::vector<std::string_view> borrowed = words_of(donor, separators);

  std::string word;
  const Bytes alternative = tools_.pick_alternative(bytes_of(old));
  switch (!alternative.empty() && rng.one_in(3) ? -1 : static_cast<int>(rng.below(10))) {
    case -1:
      word = text_of(alternative);
      break;
    case 0:
      break;
    case 1:
      for (int count = one_of({1, 1, 2, 40}); count > 0 && word.size() < kMaxFieldGrowth; --count) {
        word.append(old).append(gap);
      }
      word += old;
      break;
    case 2:
      word.append(old).append(gap).append(changed(""));
      break;
    case 3:
    case 4:
      word = borrowed.empty() ? awkward() : rng.pick(borrowed);
      break;
    default:
      word = changed(old, gap == "=" ? before : "");
  }
  // A tag and its end, or a name and its uses, change together.
  const bool everywhere = word.size() <= kMaxRepeatedBytes && rng.one_in(2);
  std::string result(text);
  for (size_t i = words.size(); i-- > 0;) {
    if (i == index || (everywhere && words[i] == old))
      result.replace(words[i].data() - text.data(), old.size(), word);
  }
  return result;
}

}  // namespace reprise
