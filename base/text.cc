#include "base/text.h"

#include <cctype>
#include <charconv>

namespace reprise {

std::string_view take(std::string_view& rest, size_t count) {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

std::string_view take_while(std::string_view& rest, std::string_view characters) {
  return take(rest, rest.find_first_not_of(characters));
}

std::string_view take_until(std::string_view& rest, std::string_view delimiter) {
  const std::string_view taken = take(rest, rest.find(delimiter));
  take(rest, delimiter.size());
  return taken;
}

std::string_view take_line(std::string_view& rest) {
  const size_t newline = rest.find('\n');
  return take(rest, newline == kNowhere ? kNowhere : newline + 1);
}

bool consume(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

std::string_view trimmed(std::string_view text) {
  take_while(text, kSpace);
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lowered(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return out;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  while (!from.empty() && contains(text, from)) out.append(take_until(text, from)).append(to);
  return out.append(text);
}

void replace_part(std::string& text, std::string_view part, std::string_view replacement) {
  text.replace(part.data() - text.data(), part.size(), replacement);
}

std::optional<uint64_t> to_number(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

Words split(std::string_view text, std::string_view separators) {
  Words pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(const Words& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

std::string_view without_bom(std::string_view text) {
  consume(text, "\xef\xbb\xbf");
  return text;
}

std::vector<std::string_view> split_text(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) pieces.push_back(take_until(text, {&separator, 1}));
  return pieces;
}

std::string_view text_after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

uint64_t leading_number(std::string_view text, int base) {
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

std::string without_numbers(std::string_view text) {
  std::string plain;
  bool in_number = false;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (in_number && (std::isxdigit(byte) || c == 'x')) continue;
    in_number = std::isdigit(byte) != 0;
    plain += in_number ? 'N' : c;
  }
  return plain;
}

}  // namespace reprise
