#pragma once

#include "protocols/json.h"
#include "protocols/models/values.h"

namespace reprise {

/// A place in a JSON Schema. It views a document that must outlive it. An empty schema allows
/// anything.
class Schema {
 public:
  Schema() = default;
  Schema(const Json& node, const Json& root) : node_(&node.resolved(root)), root_(&root) {}

  explicit operator bool() const { return node_ && node_->kind == Json::Kind::object; }

  /// The schema of an object's member, or for an empty key that of an array's items.
  Schema child(std::string_view key) const;
  /// The name of a declared member; empty if there is none.
  std::string some_key(Values& values) const;

  /// JSON text that meets the schema, except for `pattern`, `not`, `if` and `uniqueItems`.
  std::string generate(Values& values) const;

 private:
  class Generator;

  /// This schema and those that it combines.
  void flatten(std::vector<const Json*>& parts, int depth) const;

  const Json* node_ = nullptr;
  const Json* root_ = nullptr;
};

/// The manifest's `schema`: a JSON Schema, a Kubernetes CustomResourceDefinition, or missing.
class SchemaFile {
 public:
  explicit SchemaFile(const Json& document);
  SchemaFile(const SchemaFile&) = delete;
  SchemaFile& operator=(const SchemaFile&) = delete;

  Schema root() const { return {root_, root_}; }

 private:
  std::string text_;
  Json root_;
};

}  // namespace reprise
