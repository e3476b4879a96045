#include "autoharness/json.h"

#include "base/log.h"
#include "protocols/json.h"

namespace reprise::source {

std::string json_text(std::string_view document, Choices path) {
  const Json top = Json::parse(document);
  const Json* value = &top;
  for (const std::string_view key : path) {
    value = &(value->kind == Json::Kind::array ? value->at(0) : *value)[key];
  }
  return value->kind == Json::Kind::string ? value->text : "";
}

std::string json_quoted(std::string_view text) { return json_quote(printable(text)); }

}  // namespace reprise::source
