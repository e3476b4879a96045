#include "binary/rust_names.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <vector>

namespace reprise {
namespace {

/// `code` stands between two dollar signs. Gives 0 if it is no ASCII character.
char legacy_escape(std::string_view code) {
  constexpr std::pair<std::string_view, char> kNamed[] = {{"LT", '<'}, {"GT", '>'}, {"LP", '('},
                                                          {"RP", ')'}, {"RF", '&'}, {"BP", '*'},
                                                          {"SP", '@'}, {"C", ','}};
  for (const auto& [name, character] : kNamed) {
    if (code == name) return character;
  }
  char character = 0;
  if (code.starts_with('u')) std::from_chars(code.begin() + 1, code.end(), character, 16);
  return character;
}

std::string legacy_segment(std::string_view text) {
  if (text.starts_with("_$")) text.remove_prefix(1);
  std::string segment;
  while (!text.empty()) {
    const size_t end = text[0] == '$' ? text.find('$', 1) : std::string_view::npos;
    const char escaped = end != std::string_view::npos ? legacy_escape(text.substr(1, end - 1)) : 0;
    if (escaped != 0) {
      segment += escaped;
      text.remove_prefix(end + 1);
    } else if (text.starts_with("..")) {
      segment += "::";
      text.remove_prefix(2);
    } else {
      segment += text[0];
      text.remove_prefix(1);
    }
  }
  // Segments cannot hold a hyphen, so the arrow of a function type has a dot.
  for (size_t at = 0; (at = segment.find(".>", at)) != std::string::npos;) segment[at] = '-';
  return segment;
}

/// The older scheme looks like C++, but its last segment is "h" and 16 hexadecimal digits.
std::optional<std::string> legacy_path(std::string_view rest) {
  std::vector<std::string_view> segments;
  while (!rest.starts_with('E')) {
    size_t length = 0;
    const auto [text, error] = std::from_chars(rest.begin(), rest.end(), length);
    rest.remove_prefix(text - rest.begin());
    if (error != std::errc() || length > rest.size()) return std::nullopt;
    segments.push_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  const std::string_view hash = segments.size() > 1 ? segments.back() : "";
  if (hash.size() != 17 || hash[0] != 'h' ||
      hash.find_first_not_of("0123456789abcdef", 1) != std::string_view::npos) {
    return std::nullopt;
  }
  segments.pop_back();
  std::string path;
  for (const std::string_view segment : segments) {
    path += (path.empty() ? "" : "::") + legacy_segment(segment);
  }
  return path;
}

std::optional<std::string> v0_path(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> path(
      llvm::rustDemangle(symbol.substr(0, symbol.find_first_of(".@"))), std::free);
  return path ? std::optional<std::string>(path.get()) : std::nullopt;
}

/// The length of the "<...>" that `text` starts with.
size_t angle_group_length(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '<') ++depth;
    if (text[i] == '>' && text[i - 1] != '-' && --depth == 0) return i + 1;
  }
  return text.size();
}

/// Instances of one generic function are one place in the source, and so get one name.
std::string without_generics(std::string_view path) {
  std::string name;
  while (!path.empty()) {
    size_t taken = 1;
    const char last = name.empty() ? '\0' : name.back();
    if (path[0] == '<' &&
        (last == ':' || last == '_' || std::isalnum(static_cast<uint8_t>(last)))) {
      if (name.ends_with("::")) name.resize(name.size() - 2);
      taken = angle_group_length(path);
    } else if (path.starts_with("{{closure}}") || path.starts_with("{closure#")) {
      name += "{closure}";
      taken = std::min(path.find_first_not_of('}', path.find('}')), path.size());
    } else {
      name += path[0];
    }
    path.remove_prefix(taken);
  }
  // The newer scheme writes a method that belongs to no trait as "<Type>::method".
  if (name.starts_with('<') && name.find(" as ") == std::string::npos) {
    name.erase(angle_group_length(name) - 1, 1).erase(0, 1);
  }
  return name;
}

}  // namespace

std::optional<std::string> rust_function_name(std::string_view symbol) {
  std::optional<std::string> path;
  if (symbol.starts_with("_ZN")) path = legacy_path(symbol.substr(3));
  if (symbol.starts_with("_R")) path = v0_path(symbol);
  return path ? std::optional(without_generics(*path)) : std::nullopt;
}

}  // namespace reprise
