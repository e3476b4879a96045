#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reprise {

/// A JSON value that remembers where it stands in its text, which must outlive it.
///
/// A library's tree would not do: a mutator rewrites one value and must leave the rest alone,
/// duplicate keys, huge numbers and bad UTF-8 included. Every lookup succeeds; what is not there is
/// a `missing` value with no children.
struct Json {
  enum class Kind { missing, null, boolean, number, string, array, object };

  /// The value at the start of `text`, whatever follows it; missing if there is none.
  static Json parse_prefix(std::string_view text);
  /// Missing unless `text` is one value.
  static Json parse(std::string_view text);

  explicit operator bool() const { return kind != Kind::missing; }
  const Json& operator[](std::string_view name) const;
  const Json& at(size_t index) const;
  auto begin() const { return children.begin(); }
  auto end() const { return children.end(); }

  bool is_true() const { return source == "true"; }
  bool is_false() const { return source == "false"; }
  bool is_container() const { return kind == Kind::array || kind == Kind::object; }
  double number(double fallback = 0) const;

  /// Follows `$ref`s that point into `root`.
  const Json& resolved(const Json& root) const;

  Kind kind = Kind::missing;
  std::string_view source;  ///< The value as written.
  std::string_view entry;   ///< The same, but for an object's member it starts at the key.
  std::string key;
  std::string text;  ///< A string without its escapes, or another scalar as written.
  std::vector<Json> children;
};

/// `text` as a JSON string. Bytes above 127 pass through.
std::string json_quote(std::string_view text);

}  // namespace reprise
