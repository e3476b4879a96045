#include "model/toml/document.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/user_file.h"
#include "protocols/json.h"

namespace reprise {
namespace {

constexpr FileLimit kTomlFileLimit{"a TOML file", 4};
constexpr int kMaxTomlDepth = 32;
constexpr size_t kMaxTomlItems = 10'000;

/// The length of the string that `text` starts with, or of as much as there is of it.
size_t quoted_length(std::string_view text) {
  const std::string three(3, text[0]);
  const std::string_view quotes = text.substr(0, text.starts_with(three) ? 3 : 1);
  size_t end = quotes.size();
  while (end < text.size() && !text.substr(end).starts_with(quotes)) {
    end += text[0] == '"' && text[end] == '\\' ? 2 : 1;
  }
  return std::min(text.find_first_not_of(text[0], end), text.size());
}

/// toml++ bounds nested brackets, but recurses once for each part of a dotted key.
void check_dotted_keys(std::string_view text, const fs::path& file) {
  int dots = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const char c = rest[0];
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (c == '.' && ++dots == kMaxTomlDepth) {
      const auto line = 1 + std::count(text.begin(), rest.begin(), '\n');
      reject_value(file, {.line = static_cast<uint32_t>(line)},
                   fmt::format("a key has more than {} parts", kMaxTomlDepth));
    }
    take(rest, c == '"' || c == '\'' ? quoted_length(rest) : c == '#' ? rest.find('\n') : 1);
  }
}

TomlValue convert_node(const toml::node& node, const fs::path& file, int depth);

void convert_table(const toml::table& table, const fs::path& file, int depth, TomlValue& value) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, item] : table) entries.emplace_back(&key, &item);
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.first->source().begin < b.first->source().begin;
  });
  for (const auto& [key, item] : entries) {
    value.items.push_back(convert_node(*item, file, depth + 1));
    value.items.back().key = key->str();
  }
}

TomlValue convert_node(const toml::node& node, const fs::path& file, int depth) {
  using Type = TomlValue::Type;
  TomlValue value{.line = node.source().begin.line};
  if (depth > kMaxTomlDepth) {
    reject_value(file, value, fmt::format("values are nested more than {} deep", kMaxTomlDepth));
  }
  const size_t items = node.is_table()   ? node.as_table()->size()
                       : node.is_array() ? node.as_array()->size()
                                         : 0;
  if (items > kMaxTomlItems) {
    reject_value(file, value, fmt::format("a table or list has more than {} items", kMaxTomlItems));
  }
  if (const auto* table = node.as_table()) {
    convert_table(*table, file, depth, value);
  } else if (const auto* list = node.as_array()) {
    value.type = Type::list;
    for (const toml::node& item : *list) value.items.push_back(convert_node(item, file, depth + 1));
  } else if (const auto* string = node.as_string()) {
    value.type = Type::string;
    value.text = string->get();
  } else if (const auto* integer = node.as_integer()) {
    value.type = Type::integer;
    value.number = integer->get();
    value.text = std::to_string(value.number);
  } else if (const auto* boolean = node.as_boolean()) {
    value.type = Type::boolean;
    value.number = boolean->get() ? 1 : 0;
    value.text = boolean->get() ? "true" : "false";
  } else if (const auto* real = node.as_floating_point(); real && std::isfinite(real->get())) {
    value.type = Type::real;
    value.text = fmt::format("{}", real->get());
  } else {
    reject_value(file, value, "no key takes a date, a time, inf or nan; put the value in quotes");
  }
  return value;
}

}  // namespace

const TomlValue* TomlValue::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &TomlValue::key);
  return found == items.end() ? nullptr : &*found;
}

void reject_value(const fs::path& file, const TomlValue& value, std::string_view cause) {
  const fs::path& origin = value.file ? *value.file : file;
  throw UsageError(fmt::format("{}:{}: {}", origin.native(), value.line, cause));
}

TomlValue read_toml(const fs::path& file) {
  const std::string text = read_user_text(file, kTomlFileLimit);
  check_dotted_keys(text, file);
  try {
    return convert_node(toml::parse(text), file, 0);
  } catch (const toml::parse_error& error) {
    reject_value(file, {.line = error.source().begin.line}, error.description());
  }
}

std::string json_of(const TomlValue& value) {
  if (value.type == TomlValue::Type::string) return json_quote(value.text);
  const bool table = value.type == TomlValue::Type::table;
  if (!table && value.type != TomlValue::Type::list) return value.text;
  std::string members;
  for (const TomlValue& item : value.items) {
    if (!members.empty()) members += ',';
    if (table) members += json_quote(item.key) + ':';
    members += json_of(item);
  }
  return table ? '{' + members + '}' : '[' + members + ']';
}

}  // namespace reprise
