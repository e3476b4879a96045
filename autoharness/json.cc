#include "autoharness/json.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "base/log.h"

namespace reprise::source {

std::string json_text(std::string_view document, Choices path) {
  google::protobuf::Value top;
  if (!google::protobuf::util::JsonStringToMessage(std::string(document), &top).ok()) return "";
  const google::protobuf::Value* value = &top;
  for (const std::string_view key : path) {
    if (!value->list_value().values().empty()) value = &value->list_value().values(0);
    const auto& fields = value->struct_value().fields();
    const auto field = fields.find(std::string(key));
    if (field == fields.end()) return "";
    value = &field->second;
  }
  return value->string_value();
}

std::string json_quoted(std::string_view text) {
  const std::string escaped = replaced(replaced(printable(text), "\\", "\\\\"), "\"", "\\\"");
  return '"' + replaced(replaced(escaped, "\n", "\\n"), "\t", "\\t") + '"';
}

}  // namespace reprise::source
