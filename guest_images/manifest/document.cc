#include "guest_images/manifest/document.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "agents/abi/conversation/json.h"
#include "base/error.h"

namespace reprise {
namespace {

TomlValue convert_node(const toml::node& node, const fs::path& file);

void convert_table(const toml::table& table, const fs::path& file, TomlValue& value) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, item] : table) entries.emplace_back(&key, &item);
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.first->source().begin < b.first->source().begin;
  });
  for (const auto& [key, item] : entries) {
    value.items.push_back(convert_node(*item, file));
    value.items.back().key = key->str();
  }
}

TomlValue convert_node(const toml::node& node, const fs::path& file) {
  using Type = TomlValue::Type;
  TomlValue value{.line = node.source().begin.line};
  if (const auto* table = node.as_table()) {
    convert_table(*table, file, value);
  } else if (const auto* list = node.as_array()) {
    value.type = Type::list;
    for (const toml::node& item : *list) value.items.push_back(convert_node(item, file));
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
  throw UsageError(fmt::format("{}:{}: {}", file.native(), value.line, cause));
}

TomlValue read_toml(const fs::path& file) {
  try {
    return convert_node(toml::parse(read_text_file(file)), file);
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
