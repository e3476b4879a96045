#include "protocols/models/schema.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "protocols/schema_check.h"

namespace reprise {
namespace {

/// These end schemas that include themselves.
constexpr int kMaxCombinationDepth = 4;
constexpr size_t kMaxCombinedSchemas = 256;
constexpr int kMaxGeneratedDepth = 12;
constexpr int kMaxGeneratedValues = 300;

/// A definition's own schema leaves out the members that every Kubernetes object has.
std::string custom_resource_schema(const Json& definition) {
  const Json* version = &definition["versions"].at(0);
  for (const Json& candidate : definition["versions"]) {
    if (candidate["storage"].is_true()) version = &candidate;
  }
  const Json& own = (*version)["schema"]["openAPIV3Schema"];
  return R"({"allOf":[{"required":["apiVersion","kind","metadata"],"properties":{)"
         R"("apiVersion":{"const":)" +
         json_quote(definition["group"].text + "/" + (*version)["name"].text) +
         R"(},"kind":{"const":)" + json_quote(definition["names"]["kind"].text) +
         R"(},"metadata":{"required":["name"],"properties":{"name":{"type":"string"}}}}},)" +
         std::string(own ? own.source : "{}") + "]}";
}

}  // namespace

/// Makes one document. Its work is bounded, whatever the schema demands.
class Schema::Generator {
 public:
  Generator(const Json& root, Values& values) : root_(root), values_(values), rng_(values.rng) {}

  std::string value(const Json& node, int depth) {
    if (depth > kMaxGeneratedDepth || --budget_ < -kMaxGeneratedValues) return "null";
    Parts parts;
    gather(node, parts, 0);
    if (const Json& fixed = keyword(parts, "const")) return literal(fixed);
    for (const char* name : {"enum", "examples"}) {
      const Json& list = keyword(parts, name);
      if (list.at(0) && (list.key == "enum" || rng_.one_in(2))) {
        return literal(rng_.pick(list.children));
      }
    }
    for (const char* name : {"example", "default"}) {
      if (const Json& sample = keyword(parts, name); sample && rng_.one_in(2)) {
        return literal(sample);
      }
    }
    const std::string type = type_of(parts);
    if (type == "object") return object(parts, depth);
    if (type == "array") return array(parts, depth);
    if (type == "integer" || type == "number") return number(parts);
    if (type == "boolean") return values_.pick("true|false");
    return type == "null" ? type : json_quote(string(parts));
  }

 private:
  /// The schemas that all apply to one value.
  using Parts = std::vector<const Json*>;

  /// On one line, for protocols that end a message with a newline.
  static std::string literal(const Json& sample) {
    std::string text(sample.source);
    std::erase(text, '\n');
    return text;
  }

  static const Json& keyword(const Parts& parts, std::string_view name) {
    const auto has_it = [&](const Json* part) { return !!(*part)[name]; };
    return (**std::find_if(parts.begin(), parts.end() - 1, has_it))[name];
  }

  void gather(const Json& reference, Parts& parts, int depth) {
    if (parts.size() == kMaxCombinedSchemas) return;
    const Json& node = reference.resolved(root_);
    parts.push_back(&node);
    if (depth == kMaxCombinationDepth) return;
    for (const Json& part : node["allOf"]) gather(part, parts, depth + 1);
    for (const char* name : {"oneOf", "anyOf"}) {
      if (node[name].at(0)) gather(rng_.pick(node[name].children), parts, depth + 1);
    }
  }

  std::string type_of(const Parts& parts) {
    if (const Json& type = keyword(parts, "type")) {
      return type.at(0) ? rng_.pick(type.children).text : type.text;
    }
    if (keyword(parts, "properties") || keyword(parts, "required")) return "object";
    if (keyword(parts, "items")) return "array";
    return values_.pick("string|integer");
  }

  /// Between two keywords' values, and near the first.
  uint64_t count(const Parts& parts, const char* least, const char* most, uint64_t wanted) {
    const double low = std::clamp(keyword(parts, least).number(0), 0.0, 4096.0);
    const double high = std::max(keyword(parts, most).number(4096), low);
    return static_cast<uint64_t>(std::clamp(static_cast<double>(wanted), low, high));
  }

  std::string object(const Parts& parts, int depth) {
    std::set<std::string_view> required;
    for (const Json* part : parts) {
      for (const Json& name : (*part)["required"]) required.insert(name.text);
    }
    std::string members;
    std::set<std::string_view> written;
    const auto add = [&](std::string_view key, const Json& node) {
      if (!written.insert(key).second) return;
      members.append(members.empty() ? "" : ",").append(json_quote(key)).append(":");
      members += value(node, depth + 1);
    };
    for (const Json* part : parts) {
      for (const Json& property : (*part)["properties"]) {
        const bool is_wanted = budget_ > 0 && depth < kMaxGeneratedDepth / 2 &&
                               !property["readOnly"].is_true() && rng_.below(5) < 3;
        if (is_wanted || required.contains(property.key)) add(property.key, property);
      }
    }
    const Json& others = keyword(parts, "additionalProperties");
    for (const std::string_view key : required) add(key, others);
    if (others.kind == Json::Kind::object && depth < kMaxGeneratedDepth / 2) add("key", others);
    return "{" + members + "}";
  }

  std::string array(const Parts& parts, int depth) {
    const uint64_t wanted = budget_ > 0 && depth < kMaxGeneratedDepth / 2 ? rng_.below(4) : 0;
    std::string items;
    for (uint64_t left = count(parts, "minItems", "maxItems", wanted); left > 0; --left) {
      items.append(items.empty() ? "" : ",").append(value(keyword(parts, "items"), depth + 1));
    }
    return "[" + items + "]";
  }

  std::string number(const Parts& parts) {
    constexpr double kLimit = 9e15;
    // A bound is exclusive by a flag in OpenAPI 3.0, and by a number of its own elsewhere.
    const auto bound = [&](const char* inclusive, const char* exclusive, double inward) {
      const Json& strict = keyword(parts, exclusive);
      const double given = strict.number(keyword(parts, inclusive).number(-inward * kLimit));
      const bool is_strict = strict && !strict.is_false();
      return std::clamp(given + (is_strict ? inward : 0), -kLimit, kLimit);
    };
    const double low = std::ceil(bound("minimum", "exclusiveMinimum", 1));
    const double high = std::floor(bound("maximum", "exclusiveMaximum", -1));
    const auto wanted = static_cast<int64_t>(rng_.one_in(4) ? values_.integer(0) : rng_.below(4));
    const double chosen = std::max(low, std::min(high, static_cast<double>(wanted)));
    return std::to_string(static_cast<int64_t>(chosen));
  }

  std::string string(const Parts& parts) {
    const std::string_view samples = samples_of_format(keyword(parts, "format").text);
    if (!samples.empty()) return values_.pick(samples);
    if (!keyword(parts, "minLength") && !keyword(parts, "maxLength") && rng_.one_in(3)) {
      return values_.pick(
          "0|A_1|a b|a=b|a.test.|127.0.0.1|\xc3\xa9\xe4\xb8\xad\xf0\x9f\x90\xb1|\t\"\\\x01");
    }
    std::string text = values_.word();
    text.resize(count(parts, "minLength", "maxLength", rng_.one_in(16) ? 300 : text.size()), 'a');
    return text;
  }

  const Json& root_;
  Values& values_;
  Rng& rng_;
  int budget_ = kMaxGeneratedValues;  ///< Below zero, only what is required is made.
};

void Schema::flatten(std::vector<const Json*>& parts, int depth) const {
  if (!*this || depth > kMaxCombinationDepth || parts.size() == kMaxCombinedSchemas) return;
  parts.push_back(node_);
  for (const char* name : {"allOf", "oneOf", "anyOf"}) {
    for (const Json& part : (*node_)[name]) Schema(part, *root_).flatten(parts, depth + 1);
  }
}

Schema Schema::child(std::string_view key) const {
  std::vector<const Json*> parts;
  flatten(parts, 0);
  for (const Json* part : parts) {
    const Json& found = key.empty() ? (*part)["items"] : (*part)["properties"][key];
    if (found) return {found, *root_};
  }
  return parts.empty() ? Schema() : Schema((*node_)["additionalProperties"], *root_);
}

std::string Schema::some_key(Values& values) const {
  std::vector<const Json*> parts;
  flatten(parts, 0);
  std::erase_if(parts, [](const Json* part) { return !(*part)["properties"].at(0); });
  if (parts.empty()) return {};
  return values.rng.pick((*values.rng.pick(parts))["properties"].children).key;
}

std::string Schema::generate(Values& values) const {
  const Json anything;
  return Generator(*this ? *root_ : anything, values).value(*this ? *node_ : anything, 0);
}

SchemaFile::SchemaFile(const Json& document)
    : text_(document["kind"].text == "CustomResourceDefinition"
                ? custom_resource_schema(document["spec"])
                : document.source),
      root_(Json::parse(text_)) {}

}  // namespace reprise
