#include "model/input_table.h"

#include <yaml-cpp/yaml.h>

#include "agents/abi/conversation/conversation.h"
#include "agents/abi/conversation/text.h"
#include "base/error.h"

namespace reprise {
namespace {

/// Aliases can make a small YAML file endless.
constexpr size_t kMaxDocumentBytes = 64 << 20;
constexpr int kMaxDocumentDepth = 90;

void append_as_json(const YAML::Node& node, int depth, std::string& out) {
  if (depth > kMaxDocumentDepth || out.size() > kMaxDocumentBytes) {
    throw YAML::Exception(node.Mark(), "the document is too deep or too large");
  }
  if (node.IsScalar()) {
    const std::string& text = node.Scalar();
    const bool is_quoted = node.Tag() == "!";
    const Json::Kind kind = Json::parse(text).kind;
    const bool is_literal = kind == Json::Kind::boolean || kind == Json::Kind::number;
    out += is_literal && !is_quoted ? text : json_quote(text);
  } else if (node.IsMap() || node.IsSequence()) {
    out += node.IsMap() ? '{' : '[';
    const char* separator = "";
    for (const auto& entry : node) {
      out += std::exchange(separator, ",");
      if (node.IsMap()) out += json_quote(entry.first.Scalar()) + ":";
      append_as_json(node.IsMap() ? entry.second : entry, depth + 1, out);
    }
    out += node.IsMap() ? '}' : ']';
  } else {
    out += "null";
  }
}

/// A JSON or YAML file as JSON.
std::string read_document(const fs::path& path) {
  std::string text = read_text_file(path);
  if (Json::parse(text).kind == Json::Kind::object) return text;
  try {
    const YAML::Node document = YAML::Load(text);
    if (!document.IsMap()) throw UsageError(path.string() + " holds no JSON or YAML object");
    std::string json;
    append_as_json(document, 0, json);
    return json;
  } catch (const YAML::Exception& error) {
    throw UsageError(path.string() + ": " + error.what());
  }
}

std::string with_files_read(const Json& member, const fs::path& folder) {
  const auto path_in = [&](const Json& name) {
    if (name.kind != Json::Kind::string) throw UsageError(member.key + " must name a file");
    return folder / name.text;
  };
  const auto contents = [&](const Json& name) {
    return json_quote(escaped(text_of(read_file(path_in(name)))));
  };
  if (member.key == "openapi" || member.key == "schema") return read_document(path_in(member));
  if (member.key == "descriptor_set") return contents(member);
  if (member.key != "opening" && member.key != "warm_up") return std::string(member.source);
  if (member.kind != Json::Kind::array) return "[" + contents(member) + "]";
  std::string files;
  for (const Json& name : member) files += (files.empty() ? "" : ",") + contents(name);
  return "[" + files + "]";
}

}  // namespace

std::string resolve_input_table(std::string_view table_json, const fs::path& manifest) {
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
    return resolved;
  } catch (const UsageError& error) {
    throw UsageError(manifest.string() + ": [input]: " + error.what());
  }
}

}  // namespace reprise
