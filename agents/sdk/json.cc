#include "json.h"

#include <cjson/cJSON.h>

#include <cstdlib>
#include <utility>

#include "protocols/json.h"

namespace kit {

/// Counted by hand, since <memory> would double the time that a fuzzer's file takes to compile.
struct Json::Document {
  cJSON* root;
  int users = 0;
};

Json Json::parse(std::string_view text) {
  cJSON* root = cJSON_ParseWithOpts(std::string(text).c_str(), nullptr, 1);
  return root != nullptr ? Json(new Document{root}, root) : Json();
}

Json::Json(Document* document, const cJSON* value) : document_(document), value_(value) {
  if (document_ != nullptr) ++document_->users;
}

Json::Json(const Json& other) : Json(other.document_, other.value_) {}

Json& Json::operator=(Json other) {
  std::swap(document_, other.document_);
  value_ = other.value_;
  return *this;
}

Json::~Json() {
  if (document_ == nullptr || --document_->users > 0) return;
  cJSON_Delete(document_->root);
  delete document_;
}

bool Json::is_null() const { return cJSON_IsNull(value_); }
bool Json::is_true() const { return cJSON_IsTrue(value_); }
bool Json::is_number() const { return cJSON_IsNumber(value_); }
bool Json::is_string() const { return cJSON_IsString(value_); }
bool Json::is_array() const { return cJSON_IsArray(value_); }
bool Json::is_object() const { return cJSON_IsObject(value_); }

Json Json::operator[](const std::string& key) const {
  return {document_, cJSON_GetObjectItemCaseSensitive(value_, key.c_str())};
}

Json Json::at(size_t index) const {
  return {document_, cJSON_GetArrayItem(value_, static_cast<int>(index))};
}

std::vector<Json> Json::items() const {
  std::vector<Json> children;
  for (const cJSON* child = exists() ? value_->child : nullptr; child; child = child->next) {
    children.push_back({document_, child});
  }
  return children;
}

std::string Json::key() const { return exists() && value_->string ? value_->string : ""; }
std::string Json::text() const { return is_string() ? value_->valuestring : ""; }
double Json::number() const { return is_number() ? value_->valuedouble : 0; }

int64_t Json::integer() const {
  if (number() >= 0x1p63) return INT64_MAX;
  return number() <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(number());
}

std::string Json::dump() const {
  char* printed = cJSON_PrintUnformatted(value_);
  std::string text = printed != nullptr ? printed : "";
  free(printed);
  return text;
}

std::string quote(std::string_view bytes) { return reprise::json_quote(bytes); }

std::string object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
  std::string text;
  for (const auto& [name, value] : members) {
    text.append(text.empty() ? "" : ",").append(quote(name)).append(":").append(value);
  }
  return '{' + text + '}';
}

std::string array(const Words& values) {
  std::string text;
  for (const std::string& value : values) text.append(text.empty() ? "" : ",").append(value);
  return '[' + text + ']';
}

}  // namespace kit
