#include "model/input_table.h"

#include "base/error.h"
#include "base/user_file.h"
#include "model/schema_document.h"
#include "protocols/conversation.h"
#include "protocols/encoding.h"

namespace reprise {
namespace {

constexpr FileLimit kMessageFileLimit{"a file that [input] names", 16};

std::string with_files_read(const Json& member, const fs::path& folder) {
  const auto path_in = [&](const Json& name) {
    if (name.kind != Json::Kind::string) throw UsageError(member.key + " must name a file");
    return folder / name.text;
  };
  const auto contents = [&](const Json& name) {
    return json_quote(escaped(text_of(read_user_file(path_in(name), kMessageFileLimit))));
  };
  if (member.key == "openapi" || member.key == "schema")
    return read_schema_document(path_in(member));
  if (member.key == "descriptor_set" || member.key == "tls_certificate") return contents(member);
  if (member.key != "opening" && member.key != "warm_up") return std::string(member.source);
  if (member.kind != Json::Kind::array) return "[" + contents(member) + "]";
  std::string files;
  for (const Json& name : member) files += (files.empty() ? "" : ",") + contents(name);
  return "[" + files + "]";
}

}  // namespace

Workload resolve_input_table(std::string_view table_json, const fs::path& manifest) {
  try {
    std::string members;
    for (const Json& member : Json::parse(table_json)) {
      members += (members.empty() ? "" : ",") + json_quote(member.key) + ":" +
                 with_files_read(member, manifest.parent_path());
    }
    std::string resolved = "{" + members + "}";
    const InputSpec spec(resolved);
    for (const char* key : {"opening", "warm_up"}) {
      for (const Json& file : spec.table[key]) {
        std::string problem;
        parse_conversation(unescaped(file.text), spec, &problem);
        if (!problem.empty()) throw UsageError(key + (": " + problem));
      }
    }
    return Workload::for_driver(std::move(resolved));
  } catch (const UsageError& error) {
    throw UsageError(manifest.string() + ": [input]: " + error.what());
  }
}

}  // namespace reprise
