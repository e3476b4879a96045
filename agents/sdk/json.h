#pragma once

#include "text.h"

struct cJSON;

namespace kit {

/// A parsed value, or a part of one. What is absent or of another type reads as empty, so lookups
/// can be chained. Copies share the document.
class Json {
 public:
  Json() = default;
  /// Does not exist() unless all of `text` is JSON.
  static Json parse(std::string_view text);
  Json(const Json& other);
  Json& operator=(Json other);
  ~Json();

  bool exists() const { return value_ != nullptr; }
  bool is_null() const;
  bool is_true() const;
  bool is_number() const;
  bool is_string() const;
  bool is_array() const;
  bool is_object() const;

  Json operator[](const std::string& key) const;
  Json at(size_t index) const;
  /// The elements of an array, or the members of an object.
  std::vector<Json> items() const;
  /// The name of a member.
  std::string key() const;

  std::string text() const;
  double number() const;
  int64_t integer() const;
  std::string dump() const;

 private:
  struct Document;
  Json(Document* document, const cJSON* value);

  Document* document_ = nullptr;
  const cJSON* value_ = nullptr;
};

/// A JSON string. Bytes above 127 are left as they are.
std::string quote(std::string_view bytes);

/// A JSON object, from names and values that are JSON already: object({{"id", quote(id)}}).
std::string object(std::initializer_list<std::pair<std::string_view, std::string>> members);

/// A JSON array, from values that are JSON already.
std::string array(const Words& values);

}  // namespace kit
