#include "protocols/models/document.h"

#include <utility>

#include "base/text.h"

namespace reprise {
namespace {

/// One value of a document. The views are into its text.
struct Node {
  std::string key;
  std::string_view entry;  ///< With the key or dash; in YAML, whole lines.
  std::string_view value;
  Json::Kind kind = Json::Kind::string;
  std::string text;  ///< Of a scalar.
  Schema schema;
  Schema parent_schema;
};

/// A bare placeholder is no JSON, so it is read as a number of the same length.
std::string with_placeholders_masked(std::string_view text) {
  std::string masked(text);
  for (size_t at = 0, end = 0; (at = masked.find("{{", end)) != kNowhere;) {
    end = masked.find_first_of("}\"\\\n", at);
    if (end != kNowhere && masked.compare(end, 2, "}}") == 0) {
      masked.replace(at, end + 2 - at, end + 2 - at, '0');
    }
  }
  return masked;
}

std::vector<Node> json_nodes(std::string_view text, const Schema& schema) {
  const std::string masked = with_placeholders_masked(text);
  const auto unmasked = [&](std::string_view part) {
    return text.substr(part.data() - masked.data(), part.size());
  };
  std::vector<Node> nodes;
  const auto visit = [&](const auto& self, const Json& value, Schema own, Schema parent) -> void {
    nodes.push_back({value.key, unmasked(value.entry), unmasked(value.source), value.kind,
                     value.text, own, parent});
    for (const Json& child : value) self(self, child, own.child(child.key), own);
  };
  if (const Json root = Json::parse(masked)) visit(visit, root, schema, Schema());
  return nodes;
}

/// Reads block style by its indentation. The first member of a list item counts as part of the
/// item.
std::vector<Node> yaml_nodes(std::string_view text, const Schema& schema) {
  struct Open {
    size_t node;
    size_t depth;
  };
  std::vector<Node> nodes;
  std::vector<Open> open;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    std::string_view rest = line.substr(0, line.find_last_not_of(kSpace) + 1);
    const size_t indent = take_while(rest, " ").size();
    if (rest.empty() || rest.starts_with('#') || rest.starts_with("---")) continue;
    const bool is_item = rest == "-" || rest.starts_with("- ");
    // A list may stand at the same indentation as its key.
    const size_t depth = 2 * indent + is_item;
    while (!open.empty() && open.back().depth >= depth) open.pop_back();
    for (const Open& outer : open) {
      Node& node = nodes[outer.node];
      node.entry = {node.entry.begin(), line.end()};
      node.value = {node.value.begin(), rest.end()};
      node.kind = Json::Kind::object;
    }
    if (!is_item && !contains(rest, ": ") && !rest.ends_with(':')) continue;

    const Schema parent = open.empty() ? schema : nodes[open.back().node].schema;
    const std::string_view key = take_until(rest, is_item ? "-" : rest.ends_with(':') ? ":" : ": ");
    const Json scalar = Json::parse(rest);
    open.push_back({nodes.size(), depth});
    nodes.push_back({std::string(key), line, rest, scalar ? scalar.kind : Json::Kind::string,
                     scalar ? scalar.text : std::string(trimmed(rest)), parent.child(key), parent});
  }
  return nodes;
}

void append_yaml(const Json& value, const std::string& indent, std::string& out) {
  for (const Json& child : value) {
    const bool is_plain = !child.key.empty() && child.key.find_first_of(":#'\"\n {[") == kNowhere;
    out += indent;
    out += value.kind == Json::Kind::array ? "-"
           : is_plain                      ? child.key + ":"
                                           : json_quote(child.key) + ":";
    if (child.children.empty()) out.append(" ").append(child.source);
    out += '\n';
    append_yaml(child, indent + "  ", out);
  }
}

std::string odd_value(Syntax syntax, Values& values) {
  if (values.rng.one_in(12)) {
    const size_t depth = values.one_of({20, 90, 1100});
    return std::string(depth, '[') + std::string(depth, ']');
  }
  if (syntax == Syntax::yaml && values.rng.one_in(2)) {
    return values.pick(
        "~|no|.inf|.nan|0o17|0x_|1:2:3|2024-13-01|&a [*a]|*a|&a {<<: *a}|!!binary =|"
        "!!int a|!!set {a}|!a b|{? [a]: b}|>+|'|&a a");
  }
  return values.pick(R"(null|true|false|0|-1|0.5|-0.0|1e309|1e-400|18446744073709551616|""|"0"|)"
                     R"("\u0000"|"\ud800"|[]|{}|[null]|[[]]|[1,"a"]|{"":null}|{"a":{}})");
}

/// JSON text, which is YAML too.
std::string new_value(const Node& node, Syntax syntax, Values& values) {
  const bool is_scalar = node.kind != Json::Kind::array && node.kind != Json::Kind::object;
  if (node.schema && values.rng.one_in(is_scalar ? 4 : 2)) return node.schema.generate(values);
  if (!is_scalar || node.kind == Json::Kind::null || values.rng.one_in(5)) {
    return odd_value(syntax, values);
  }
  if (node.kind == Json::Kind::boolean) return node.text == "true" ? "false" : "true";
  const std::string text = values.changed(node.text, node.key);
  const bool stays_bare = node.kind == Json::Kind::number &&
                          Json::parse(with_placeholders_masked(text)).kind == node.kind;
  return stays_bare ? text : json_quote(text);
}

/// A member for an object with this schema: a declared one, a borrowed one or an odd one.
std::string new_member(const Schema& schema, const Node& borrowed, Values& values) {
  std::string key = values.rng.one_in(8) ? "" : schema.some_key(values);
  if (key.empty() && !borrowed.key.empty() && !contains(borrowed.value, "\n") &&
      values.rng.one_in(2)) {
    return json_quote(borrowed.key).append(": ").append(borrowed.value);
  }
  if (key.empty()) key = values.rng.one_in(4) ? values.changed(borrowed.key) : values.keyword();
  return json_quote(key) + ": " + schema.child(key).generate(values);
}

/// `entry` with the comma that sets it apart.
std::string_view with_comma(std::string_view text, std::string_view entry) {
  const size_t start = entry.data() - text.data();
  const size_t next = text.find_first_not_of(kSpace, start + entry.size());
  if (next != kNowhere && text[next] == ',') return text.substr(start, next + 1 - start);
  const size_t previous = start == 0 ? kNowhere : text.find_last_not_of(kSpace, start - 1);
  if (previous == kNowhere || text[previous] != ',') return entry;
  return text.substr(previous, start + entry.size() - previous);
}

}  // namespace

std::string generate_document(Syntax syntax, const Schema& schema, Values& values) {
  std::string json = schema.generate(values);
  if (!schema) json = "{" + json_quote(values.pick("id|name|type|value")) + ":" + json + "}";
  std::string yaml;
  if (syntax == Syntax::yaml) append_yaml(Json::parse(json), "", yaml);
  return yaml.empty() ? json : yaml;
}

void mutate_document(std::string& text, Syntax syntax, const Schema& schema, std::string_view donor,
                     Values& values) {
  std::vector<Node> nodes = json_nodes(text, schema);
  const bool is_block = nodes.empty() && syntax == Syntax::yaml;
  if (is_block) nodes = yaml_nodes(text, schema);
  if (nodes.empty()) {
    text =
        values.rng.one_in(4) ? generate_document(syntax, schema, values) : values.scrambled(text);
    return;
  }
  const std::vector<Node> others = is_block ? yaml_nodes(donor, {}) : json_nodes(donor, {});
  const Node& node = values.rng.pick(nodes);
  const Node& borrowed = values.rng.pick(others.empty() ? std::as_const(nodes) : others);
  const bool is_root = !is_block && &node == nodes.data();
  const std::string_view before_entry = node.entry.substr(0, 0);
  // In block style a value may start right after its colon.
  const std::string gap = is_block && *(node.value.data() - 1) != ' ' ? " " : "";

  const uint64_t choice = values.rng.below(12);
  if (choice == 0 && !is_root) {
    replace_part(text, is_block ? node.entry : with_comma(text, node.entry), "");
  } else if (choice == 1 && !is_root) {
    std::string copy(node.entry);
    if (!copy.ends_with('\n')) copy += is_block ? '\n' : ',';
    replace_part(text, before_entry, copy);
  } else if (choice <= 3 && is_block && !node.key.empty()) {
    const std::string indent(node.entry.find_first_not_of(' '), ' ');
    replace_part(text, before_entry,
                 indent + new_member(node.parent_schema, borrowed, values) + "\n");
  } else if ((choice <= 5 || is_root) && choice < 10 && node.value.starts_with('{') &&
             node.kind == Json::Kind::object) {
    const char* comma = trimmed(node.value.substr(1)) == "}" ? "" : ",";
    replace_part(text, node.value.substr(1, 0), new_member(node.schema, borrowed, values) + comma);
  } else if (choice == 6 && !contains(borrowed.value, "\n")) {
    replace_part(text, node.value, gap + std::string(borrowed.value));
  } else {
    replace_part(text, node.value, gap + new_value(node, syntax, values));
  }
}

}  // namespace reprise
