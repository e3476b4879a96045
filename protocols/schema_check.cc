#include "protocols/schema_check.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace reprise {
namespace {

/// Ends schemas that include themselves.
constexpr int kMaxSchemaDepth = 24;
/// A schema that combines itself many times would still take hours. After so many checks, and some
/// more for each byte of the value, the rest passes.
constexpr int64_t kMaxSchemaChecks = 10'000;
constexpr int64_t kSchemaChecksPerByte = 10;

constexpr std::string_view kFormatSamples[][2] = {
    {"date-time", "2024-02-29T12:00:00Z|2040-01-01T00:00:00.5+01:00"},
    {"date", "2024-02-29|2040-01-01"},
    {"time", "12:00:00Z"},
    {"duration", "PT5S"},
    {"email", "a@example.test"},
    {"hostname", "example.test"},
    {"ipv4", "127.0.0.1"},
    {"ipv6", "::1"},
    {"uri", "http://example.test/a|https://a:b@[::1]:8/%41?c=d#e"},
    {"uuid", "123e4567-e89b-42d3-a456-426614174000"},
    {"byte", "dGVzdA=="}};

bool has_type(const Json& value, const Json& type) {
  if (type.kind == Json::Kind::array) {
    return std::any_of(type.begin(), type.end(),
                       [&](const Json& one) { return has_type(value, one); });
  }
  constexpr const char* kTypeNames[] = {"",       "null",  "boolean", "number",
                                        "string", "array", "object"};
  if (type.text == "integer") return std::floor(value.number(0.5)) == value.number(0.5);
  return type.text == kTypeNames[static_cast<int>(value.kind)];
}

/// Containers of one kind count as equal.
bool may_equal(const Json& left, const Json& right) {
  if (left.kind != right.kind) return false;
  return left.kind == Json::Kind::number ? left.number() == right.number()
                                         : left.text == right.text;
}

/// The keyword whose bound `value` passes, or null.
const char* broken_bound(const Json& value, const Json& schema) {
  const auto outside = [&](double size, const char* least, const char* most) {
    return size < schema[least].number(size)  ? least
           : size > schema[most].number(size) ? most
                                              : nullptr;
  };
  if (value.kind == Json::Kind::number) return outside(value.number(), "minimum", "maximum");
  if (value.kind == Json::Kind::array) {
    return outside(static_cast<double>(value.children.size()), "minItems", "maxItems");
  }
  if (value.kind != Json::Kind::string) return nullptr;
  const auto characters = std::count_if(value.text.begin(), value.text.end(),
                                        [](char byte) { return (byte & 0xc0) != 0x80; });
  return outside(static_cast<double>(characters), "minLength", "maxLength");
}

/// The violation, starting with its path below `value`.
std::string violation(const Json& value, const Json& reference, const Json& root, int depth,
                      int64_t& checks_left) {
  const Json& schema = reference.resolved(root);
  if (schema.is_false()) return " is not allowed";
  if (!schema || depth > kMaxSchemaDepth || --checks_left < 0) return {};
  if (value.kind == Json::Kind::null && schema["nullable"].is_true()) return {};

  if (const Json& type = schema["type"]; type && !has_type(value, type)) {
    return " is not of type " + (type.text.empty() ? type.at(0).text : type.text);
  }
  const auto is_value = [&](const Json& allowed) { return may_equal(value, allowed); };
  if ((schema["enum"] && std::none_of(schema["enum"].begin(), schema["enum"].end(), is_value)) ||
      (schema["const"] && !is_value(schema["const"]))) {
    return " is not one of the listed values";
  }
  if (const char* keyword = broken_bound(value, schema)) return std::string(" breaks ") + keyword;

  for (const Json& part : schema["allOf"]) {
    if (std::string found = violation(value, part, root, depth + 4, checks_left); !found.empty())
      return found;
  }
  // oneOf counts as anyOf: with keywords left unchecked, several alternatives may seem to fit.
  const auto fits = [&](const Json& one) {
    return violation(value, one, root, depth + 4, checks_left).empty();
  };
  for (const Json* choices : {&schema["anyOf"], &schema["oneOf"]}) {
    if (*choices && std::none_of(choices->begin(), choices->end(), fits)) {
      return " fits none of the alternatives";
    }
  }

  const bool is_object = value.kind == Json::Kind::object;
  for (const Json& name : schema["required"]) {
    if (is_object && !value[name.text] &&
        !schema["properties"][name.text].resolved(root)["writeOnly"].is_true()) {
      return "." + name.text + " is missing";
    }
  }
  for (const Json& child : value) {
    const Json& property = schema["properties"][child.key];
    if (is_object ? !property && schema["patternProperties"] : !!schema["prefixItems"]) continue;
    // A list of schemas has one for each place.
    const Json& items = schema["items"];
    const Json& item =
        items.kind == Json::Kind::array ? items.at(&child - value.children.data()) : items;
    const Json& inner = !is_object ? item : property ? property : schema["additionalProperties"];
    if (std::string found = violation(child, inner, root, depth + 1, checks_left); !found.empty()) {
      return (!is_object ? "[]" : property ? "." + child.key : ".*") + found;
    }
  }
  return {};
}

}  // namespace

std::string_view samples_of_format(std::string_view format) {
  for (const auto& [name, sample] : kFormatSamples) {
    if (name == format) return sample;
  }
  return {};
}

bool is_wholly_checked(const Json& value, const Json& reference, const Json& root) {
  // Parts that are combined may each declare some of the members.
  std::vector<const Json*> parts{&reference.resolved(root)};
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const Json& keyword : *parts[i]) {
      const bool is_met =
          keyword.key == "format" &&
          (value.kind == Json::Kind::number
               ? std::abs(value.number()) < INT16_MAX &&
                     value.text.find_first_not_of(kDigits) == kNowhere
               : std::ranges::count(split(samples_of_format(keyword.text), "|"), value.text) != 0);
      if (!is_met && !keyword.key.starts_with("x-") &&
          !is_any_of(keyword.key, {"type",
                                   "enum",
                                   "const",
                                   "required",
                                   "properties",
                                   "items",
                                   "allOf",
                                   "additionalProperties",
                                   "nullable",
                                   "minimum",
                                   "maximum",
                                   "minItems",
                                   "maxItems",
                                   "minLength",
                                   "maxLength",
                                   "title",
                                   "description",
                                   "default",
                                   "example",
                                   "examples",
                                   "collectionFormat"})) {
        return false;
      }
    }
    for (const Json& part : (*parts[i])["allOf"]) parts.push_back(&part.resolved(root));
    if (parts.size() > kMaxSchemaDepth) return false;
  }
  return std::ranges::all_of(value.children, [&](const Json& child) {
    bool is_declared = false;
    for (const Json* part : parts) {
      const Json& property = (*part)["properties"][child.key];
      const Json& inner = value.kind == Json::Kind::array ? (*part)["items"]
                          : property                      ? property
                                                          : (*part)["additionalProperties"];
      if (inner && !is_wholly_checked(child, inner, root)) return false;
      is_declared |= !!inner;
    }
    return is_declared;
  });
}

std::string schema_violation(const Json& value, const Json& schema, const Json& root) {
  int64_t checks_left = kMaxSchemaChecks + kSchemaChecksPerByte * std::ssize(value.source);
  const std::string found = violation(value, schema, root, 0, checks_left);
  return found.empty() ? found : "$" + found;
}

}  // namespace reprise
