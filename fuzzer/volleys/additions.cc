#include "fuzzer/volleys/additions.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzzer/mutators/fields.h"

namespace reprise {
namespace {

enum class Slot { member, only_member, element, attribute, header, parameter };

struct Opening {
  size_t at;
  Slot slot;
};

std::vector<Opening> openings_in(std::string_view message) {
  std::vector<Opening> openings;
  const size_t version = message.find(" HTTP/1.");
  if (const size_t end = message.find('\n', version); end != message.npos) {
    openings = {{version, Slot::parameter}, {end + 1, Slot::header}};
  }
  for (size_t at = 0; (at = message.find_first_of("{<", at)) != message.npos; ++at) {
    const size_t next = message.find_first_not_of(" \r\n\t", at + 1);
    if (next == message.npos) break;
    if (message[at] == '{') {
      if (message[next] == '"') openings.push_back({at + 1, Slot::member});
      if (message[next] == '}') openings.push_back({at + 1, Slot::only_member});
    } else if (message[next] == '/') {
      // An element that holds text takes no others.
      if (at > 0 && message[at - 1] == '>') openings.push_back({at, Slot::element});
    } else if (const size_t end = message.find_first_of("/> @", at);
               end != message.npos && message[end] != '@' && message.find("</") != message.npos) {
      openings.push_back({end, Slot::attribute});
    }
  }
  return openings;
}

/// A name may be an XPath, such as string(./os/type/@arch).
std::string xml_element(std::string_view path, std::string_view value, Rng& rng) {
  if (const size_t slash = path.find('/'); slash != path.npos) path.remove_prefix(slash);
  std::vector<std::string_view> names;
  std::string attribute;
  for (size_t at = 0; at < path.size();) {
    const Extent word = widened_to_names(bytes_of(path), {at, 0});
    const std::string_view name = path.substr(word.start, word.size);
    if (word.start > 0 && path[word.start - 1] == '@') {
      attribute = fmt::format(" {}='{}'", name, value);
    } else if (!name.empty() && !is_decimal_digit(name.front())) {
      names.push_back(name);
    }
    at = word.end() + 1;
  }
  std::string xml(rng.one_in(2) ? value : "");
  for (; !names.empty(); names.pop_back()) {
    xml = fmt::format("<{0}{1}>{2}</{0}>", names.back(), std::exchange(attribute, {}), xml);
  }
  return xml;
}

std::string json_value(std::string_view word, Rng& rng) {
  constexpr std::string_view kOthers[] = {"1", "1", "true", "true", "{}", "[]"};
  return rng.one_in(2) ? fmt::format("\"{}\"", word) : std::string(rng.pick(kOthers));
}

}  // namespace

Addition add_field(std::string_view message, std::string_view name, std::string_view value,
                   Rng& rng) {
  const std::vector<Opening> openings = openings_in(message);
  if (openings.empty()) {
    const size_t end = std::min(message.find_first_of("\r\n"), message.size());
    return {end, rng.one_in(2) ? fmt::format(" {}", name) : fmt::format(" {}={}", name, value)};
  }
  // The outermost object is mostly an envelope.
  const auto [at, slot] =
      openings[std::max(rng.below(openings.size()), rng.below(2)) % openings.size()];
  switch (slot) {
    case Slot::member:
      return {at, fmt::format("\"{}\": {}, ", name, json_value(value, rng))};
    case Slot::only_member:
      return {at, fmt::format("\"{}\": {}", name, json_value(value, rng))};
    case Slot::element:
      return {at, xml_element(name, value, rng)};
    case Slot::attribute:
      return {at, fmt::format(" {}='{}'", name, value)};
    case Slot::header:
      return {at, fmt::format("{}: {}\r\n", name, value)};
    default:
      return {at, fmt::format("{}{}={}", message.find('?') < at ? '&' : '?', name, value)};
  }
}

}  // namespace reprise
