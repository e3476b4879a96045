#pragma once

#include <concepts>
#include <initializer_list>
#include <string>

namespace reprise {

/// HTML or XML. A string can enter it only as text: made printable, and escaped for both elements
/// and quoted attributes. Tags come from the patterns of `markup`, which are constants.
class Markup {
 public:
  Markup() = default;
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}
  Markup(std::integral auto number) : source_(std::to_string(number)) {}

  struct Pattern {
    consteval Pattern(const char* constant) : text(constant) {}
    std::string_view text;
  };
  /// Each "{}" in the pattern stands for the next value.
  Markup(Pattern pattern, std::initializer_list<Markup> values);

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }
  const std::string& source() const { return source_; }
  bool empty() const { return source_.empty(); }

 private:
  std::string source_;
};

template <typename... Values>
Markup markup(Markup::Pattern pattern, const Values&... values) {
  return Markup(pattern, std::initializer_list<Markup>{Markup(values)...});
}

/// One file, with no script and no network.
std::string html_document(const Markup& title, const Markup& head, const Markup& body);

}  // namespace reprise
