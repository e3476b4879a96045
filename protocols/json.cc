#include "protocols/json.h"

#include <cstdlib>

#include "protocols/encoding.h"

namespace reprise {
namespace {

constexpr int kMaxJsonDepth = 100;
constexpr int kMaxReferenceHops = 16;

const Json& missing_json() {
  static const Json missing;
  return missing;
}

void append_utf8(std::string& out, uint64_t code) {
  const int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  out += static_cast<char>((following == 0 ? 0 : 0xff80 >> following) | code >> 6 * following);
  for (int i = following; i-- > 0;) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

/// One step of a `$ref`, which is a JSON pointer inside a URI.
std::string pointer_step(std::string_view written) {
  std::string name;
  while (!written.empty()) {
    const auto byte = written[0] == '%' && written.size() >= 3 ? to_number(written.substr(1, 2), 16)
                                                               : std::nullopt;
    name += byte ? static_cast<char>(*byte) : written[0];
    take(written, byte ? 3 : 1);
  }
  return replaced(replaced(name, "~1", "/"), "~0", "~");
}

class JsonReader {
 public:
  explicit JsonReader(std::string_view text) : rest_(text) {}

  bool read_value(Json& value, int depth) {
    skip_space();
    const char* start = rest_.data();
    if (depth > kMaxJsonDepth || !read_bare_value(value, depth)) return false;
    value.entry = value.source = {start, rest_.data()};
    if (value.kind < Json::Kind::string) value.text = value.source;
    return true;
  }

 private:
  void skip_space() { take_while(rest_, kSpace); }

  bool read_bare_value(Json& value, int depth) {
    if (consume(rest_, "{")) {
      value.kind = Json::Kind::object;
      return read_children(value, "}", depth);
    }
    if (consume(rest_, "[")) {
      value.kind = Json::Kind::array;
      return read_children(value, "]", depth);
    }
    if (rest_.starts_with('"')) {
      value.kind = Json::Kind::string;
      return read_string(value.text);
    }
    value.kind = Json::Kind::null;
    if (consume(rest_, "null")) return true;
    value.kind = Json::Kind::boolean;
    if (consume(rest_, "true") || consume(rest_, "false")) return true;
    value.kind = Json::Kind::number;
    consume(rest_, "-");
    if (take_while(rest_, kDigits).empty()) return false;
    take_while(rest_, "0123456789.eE+-");
    return true;
  }

  bool read_children(Json& parent, std::string_view closer, int depth) {
    skip_space();
    if (consume(rest_, closer)) return true;
    do {
      skip_space();
      const char* start = rest_.data();
      Json& child = parent.children.emplace_back();
      if (parent.kind == Json::Kind::object) {
        if (!read_string(child.key)) return false;
        skip_space();
        if (!consume(rest_, ":")) return false;
      }
      if (!read_value(child, depth + 1)) return false;
      child.entry = {start, rest_.data()};
      skip_space();
    } while (consume(rest_, ","));
    return consume(rest_, closer);
  }

  bool read_string(std::string& out) {
    if (!consume(rest_, "\"")) return false;
    while (!consume(rest_, "\"")) {
      if (rest_.empty()) return false;
      if (consume(rest_, "\\u")) {
        uint64_t code = to_number(take(rest_, 4), 16).value_or('?');
        if ((code & 0xfc00) == 0xd800 && consume(rest_, "\\u")) {
          code = 0x10000 + ((code & 0x3ff) << 10) +
                 (to_number(take(rest_, 4), 16).value_or(0) & 0x3ff);
        }
        append_utf8(out, code);
      } else if (consume(rest_, "\\")) {
        const std::string_view letter = take(rest_, 1);
        const size_t control = std::string_view("bfnrt").find(letter);
        out += control == kNowhere ? letter : std::string_view("\b\f\n\r\t").substr(control, 1);
      } else {
        out += take(rest_, 1);
      }
    }
    return true;
  }

  std::string_view rest_;
};

}  // namespace

Json Json::parse_prefix(std::string_view text) {
  Json value;
  if (!JsonReader(text).read_value(value, 0)) return {};
  return value;
}

Json Json::parse(std::string_view text) {
  Json value = parse_prefix(text);
  if (value.source.size() != trimmed(text).size()) return {};
  return value;
}

const Json& Json::operator[](std::string_view name) const {
  for (const Json& child : children) {
    if (child.key == name) return child;
  }
  return missing_json();
}

const Json& Json::at(size_t index) const {
  return index < children.size() ? children[index] : missing_json();
}

double Json::number(double fallback) const {
  return kind == Kind::number ? std::strtod(text.c_str(), nullptr) : fallback;
}

const Json& Json::resolved(const Json& root) const {
  const Json* value = this;
  for (int hop = 0; hop < kMaxReferenceHops; ++hop) {
    const Json& reference = (*value)["$ref"];
    if (reference.kind != Kind::string) return *value;
    std::string_view pointer = reference.text;
    if (!consume(pointer, "#")) break;
    consume(pointer, "/");
    for (value = &root; !pointer.empty();) {
      const std::string name = pointer_step(take_until(pointer, "/"));
      value = value->kind == Kind::array ? &value->at(to_number(name).value_or(kNowhere))
                                         : &(*value)[name];
    }
  }
  return missing_json();
}

std::string json_quote(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (c == '\n') {
      out += "\\n";
    } else if (static_cast<uint8_t>(c) < ' ') {
      out += "\\u00" + hex_byte(c);
    } else {
      out += c;
    }
  }
  return out + '"';
}

}  // namespace reprise
