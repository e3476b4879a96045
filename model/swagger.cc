#include "model/swagger.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace reprise {
namespace {

using ApiNode = nlohmann::ordered_json;

ApiNode member_or(const ApiNode& node, const std::string& key, const ApiNode& fallback) {
  return node.contains(key) && !node[key].empty() ? node[key] : fallback;
}

/// Swagger has its own words for null and for a file.
void modernise_schemas(ApiNode& node) {
  if (!node.is_structured()) return;
  for (ApiNode& child : node) modernise_schemas(child);
  if (node.contains("x-nullable")) node["nullable"] = ApiNode(node["x-nullable"]);
  if (node.contains("type") && node["type"] == "file") {
    node["type"] = "string";
    node["format"] = "binary";
  }
}

ApiNode content_of_types(const ApiNode& types, const ApiNode& schema) {
  ApiNode content = ApiNode::object();
  for (const ApiNode& type : types) content[type.get<std::string>()]["schema"] = schema;
  return content;
}

/// A parameter that is no body has the keys of its schema among its own.
ApiNode schema_of_parameter(ApiNode parameter) {
  for (const char* key : {"name", "in", "required"}) parameter.erase(key);
  return parameter;
}

class SwaggerConverter {
 public:
  explicit SwaggerConverter(ApiNode swagger) : swagger_(std::move(swagger)) {}

  ApiNode convert() const {
    ApiNode api = swagger_;
    api.erase("swagger");
    api["openapi"] = "3.0.3";
    api["servers"] = ApiNode::array();
    for (const ApiNode& scheme : member_or(swagger_, "schemes", ApiNode::array({"http"}))) {
      api["servers"].push_back(
          {{"url", scheme.get<std::string>() + "://localhost" + swagger_.value("basePath", "")}});
    }
    const ApiNode schemes = member_or(swagger_, "securityDefinitions", ApiNode::object());
    for (const auto& [name, scheme] : schemes.items()) {
      ApiNode& converted = api["components"]["securitySchemes"][name] = scheme;
      if (scheme.contains("flow")) converted["flows"] = ApiNode::object();
    }
    if (!api.contains("paths")) return api;
    for (ApiNode& item : api["paths"]) {
      if (!item.is_object()) continue;
      item = followed(item);
      const ApiNode shared = member_or(item, "parameters", ApiNode::array());
      item.erase("parameters");
      for (const char* method : {"get", "put", "post", "delete", "options", "head", "patch"}) {
        if (item.contains(method)) convert_operation(item[method], shared);
      }
    }
    return api;
  }

 private:
  ApiNode followed(const ApiNode& node) const {
    if (!node.contains("$ref")) return node;
    const std::string target = node["$ref"];
    if (!target.starts_with("#/")) return ApiNode::object();
    return swagger_.value(ApiNode::json_pointer(target.substr(1)), ApiNode::object());
  }

  ApiNode types_of(const ApiNode& operation, const std::string& key) const {
    return member_or(operation, key,
                     member_or(swagger_, key, ApiNode::array({"application/json"})));
  }

  /// The operation's own win over those of its path.
  ApiNode parameters_of(const ApiNode& operation, const ApiNode& shared) const {
    ApiNode by_name = ApiNode::object();
    for (const ApiNode& list : {shared, member_or(operation, "parameters", ApiNode::array())}) {
      for (const ApiNode& entry : list) {
        const ApiNode parameter = followed(entry);
        if (!parameter.contains("in")) continue;
        by_name[parameter["in"].dump() + parameter.value("name", ApiNode()).dump()] = parameter;
      }
    }
    return by_name;
  }

  void convert_operation(ApiNode& operation, const ApiNode& shared) const {
    const ApiNode consumed = types_of(operation, "consumes");
    ApiNode parameters = ApiNode::array();
    ApiNode form = {{"type", "object"}, {"required", ApiNode::array()}};
    bool is_multipart = std::ranges::count(consumed, "multipart/form-data") != 0;
    for (ApiNode& parameter : parameters_of(operation, shared)) {
      if (parameter["in"] == "body") {
        operation["requestBody"]["content"] = content_of_types(consumed, parameter["schema"]);
        operation["requestBody"]["required"] = parameter["required"] == true;
      } else if (parameter["in"] == "formData") {
        form["properties"][parameter.value("name", "")] = schema_of_parameter(parameter);
        if (parameter["required"] == true) form["required"].push_back(parameter["name"]);
        is_multipart |= parameter["format"] == "binary";
      } else {
        parameter["schema"] = schema_of_parameter(parameter);
        parameters.push_back(parameter);
      }
    }
    if (form.contains("properties")) {
      const char* type = is_multipart ? "multipart/form-data" : "application/x-www-form-urlencoded";
      operation["requestBody"]["content"][type]["schema"] = form;
    }
    operation["parameters"] = parameters;
    const ApiNode produced = types_of(operation, "produces");
    for (ApiNode& response : operation["responses"]) {
      response = followed(response);
      if (!response.contains("schema")) continue;
      ApiNode content = content_of_types(produced, response["schema"]);
      response["content"] = std::move(content);
    }
  }

  ApiNode swagger_;
};

}  // namespace

std::string openapi_from_swagger(const std::string& swagger, const fs::path& path) {
  try {
    ApiNode document = ApiNode::parse(swagger);
    modernise_schemas(document);
    return SwaggerConverter(std::move(document)).convert().dump();
  } catch (const ApiNode::exception& error) {
    throw UsageError(fmt::format("{}: not valid Swagger 2.0: {}", path.native(),
                                 printable(text_after(error.what(), "] "))));
  }
}

}  // namespace reprise
